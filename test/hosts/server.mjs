// A small stdio server with a paged tool list. `echo` tells how it was started.
import { createInterface } from "node:readline";

const has = (flag) => process.argv.includes(flag);
const marks = (readOnlyHint) => (has("--unmarked") ? {} : { annotations: { readOnlyHint } });
const inputSchema = { type: "object" };
const outputSchema = has("--composed-schema") ? { type: "object", anyOf: [{}] } : undefined;
const pages = [
  [{ name: "echo", inputSchema, outputSchema, ...marks(true) }],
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
  if (method === "server/discover") return { supportedVersions: ["2026-07-28"], capabilities: { tools: {} } };
  // An empty string is a real cursor.
  if (method === "tools/list") return params?.cursor === "" ? { tools: pages[1] } : { tools: pages[0], nextCursor: "" };
  const text = JSON.stringify({ args: process.argv.slice(2), secret: process.env.SMALL_TOKEN });
  return { content: [{ type: "text", text }] };
}

const stamp = has("--stateless") ? { resultType: "complete", ttlMs: 0, cacheScope: "private" } : {};
for await (const line of createInterface({ input: process.stdin })) {
  const message = JSON.parse(line);
  const isRefused = has("--stateless") && !message.params?._meta?.["io.modelcontextprotocol/protocolVersion"];
  const answer = isRefused
    ? { error: { code: -32602, message: "no version" } }
    : { result: { ...stamp, ...resultOf(message) } };
  if (message.id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id: message.id, ...answer }));
}
