// A help desk: `tickets` lists a user's, and `ticket` gives one. It appends each call to the file that it is given.
// With more arguments: the length of a ticket's text, and the `_meta` of the tool `ticket`.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [callsFile, length = "0", meta] = process.argv.slice(2);
const tool = (name, argument) => ({
  name,
  inputSchema: { type: "object", properties: { [argument]: { type: "string" } }, required: [argument] },
  annotations: { readOnlyHint: true },
});
const tools = [tool("tickets", "user"), { ...tool("ticket", "id"), _meta: meta && JSON.parse(meta) }];

function answerTo({ method, params }) {
  if (method === "initialize") {
    const serverInfo = { name: "desk", version: "1" };
    return { result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } };
  }
  if (method === "tools/list") return { result: { tools } };
  if (method !== "tools/call") return { error: { code: -32601, message: "no such method" } };
  const { user, id } = params.arguments;
  appendFileSync(callsFile, `${params.name} ${user ?? id}\n`);
  const data = user
    ? { tickets: [`T-${user}-1`, `T-${user}-2`] }
    : { text: `The text of ${id}`.padEnd(length, " and so on") };
  return { result: { content: [{ type: "text", text: JSON.stringify(data) }] } };
}

for await (const line of createInterface({ input: process.stdin })) {
  const message = JSON.parse(line);
  if (message.id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id: message.id, ...answerTo(message) }));
}
