// A small stdio server with a paged tool list. `echo` tells how it was started.
import { createInterface } from "node:readline";

const marks = (readOnlyHint) => (process.argv.includes("--unmarked") ? {} : { annotations: { readOnlyHint } });
const inputSchema = { type: "object" };
const pages = [
  [{ name: "echo", inputSchema, ...marks(true) }],
  [
    { name: "erase", inputSchema, ...marks(false) },
    { name: "ponder", inputSchema },
  ],
];

function resultOf({ method, params }) {
  if (method === "initialize") {
    const serverInfo = { name: "small", version: "1" };
    return { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo };
  }
  // An empty string is a real cursor.
  if (method === "tools/list") return params?.cursor === "" ? { tools: pages[1] } : { tools: pages[0], nextCursor: "" };
  const text = JSON.stringify({ args: process.argv.slice(2), secret: process.env.SMALL_TOKEN });
  return { content: [{ type: "text", text }] };
}

for await (const line of createInterface({ input: process.stdin })) {
  const message = JSON.parse(line);
  if (message.id !== undefined)
    console.log(JSON.stringify({ jsonrpc: "2.0", id: message.id, result: resultOf(message) }));
}
