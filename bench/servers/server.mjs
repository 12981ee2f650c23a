// Lists a kit's parts and describes them. `get_parts` stands for a whole round of lookups, and `ping` sets its speed.
import { createInterface } from "node:readline";
import { after } from "./delay.mjs";

const tools = ["list_parts", "get_part"].map((name) => ({
  name,
  inputSchema: {},
  annotations: { readOnlyHint: true },
}));
const idsOf = ({ kit, parts }) => Array.from({ length: parts }, (_, part) => `${kit}-part-${part}`);
const about = (id) => ({ about: `All about ${id}` });
const TOOLS = {
  list_parts: (args) => ({ parts: idsOf(args) }),
  get_part: ({ id }) => about(id),
  get_parts: (args) => idsOf(args).map(about),
};
let serverMs = 0;

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const reply = (result) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, result })}\n`);
  serverMs = params.serverMs ?? serverMs;
  if (method !== "tools/call") return reply({ tools });
  const result = { content: [{ type: "text", text: JSON.stringify(TOOLS[params.name](params.arguments)) }] };
  after(serverMs, () => reply(result));
});
