// An agent loop on the MCP SDK's client: record ten conversations, learn a flow, and serve it.
// Run it after a build: node examples/mcp-client.mjs
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { learn, readSessions, wrapCallTool } from "stretto";
import { nextStep } from "./scripted-model.mjs";

const shop = fileURLToPath(new URL("../dist/stretto-demo-shop.js", import.meta.url));
const client = new Client({ name: "example", version: "1.0.0" });
await client.connect(new StdioClientTransport({ command: process.execPath, args: [shop] }));
const { tools } = await client.listTools();
const callTool = (name, args, { signal }) => client.callTool({ name, arguments: args }, undefined, { signal });

/** Answers one question, and returns how many turns the model took. */
async function answer(question, options) {
  const session = await wrapCallTool(callTool, { tools, ...options });
  const shown = [];
  try {
    session.hear("user", question);
    for (;;) {
      const { name, args, reply } = nextStep(question, shown);
      if (reply) {
        session.hear("assistant", reply);
        return shown.length + 1;
      }
      shown.push((await session.callTool(name, args)).text);
      session.endTurn();
    }
  } finally {
    await session.close();
  }
}

const logs = mkdtempSync(join(tmpdir(), "stretto-example-"));
for (let id = 101; id <= 110; id++) await answer(`What has C${id} ordered?`, { record: logs });
const { flow } = await learn(readSessions(logs));
rmSync(logs, { recursive: true });

const question = "What has C120 ordered?";
console.log(`Turns without the flow: ${await answer(question, {})}`);
console.log(`Turns with the flow: ${await answer(question, { flow })}`);
await client.close();
