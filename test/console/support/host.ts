import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ScriptedAgent } from "../../../src/apps/demo/agent.ts";
import { shopData } from "../../../src/apps/demo/shop-data.ts";
import { toolResultOf } from "../../../src/core/sessions/mcp.ts";

/** Plays a host: starts the shop as its config says, once for each customer, and lets the demo's agent work. */
export async function helpCustomers(config: string, home: string, from: number, to: number): Promise<void> {
  const { command, args, env } = JSON.parse(readFileSync(config, "utf8")).mcpServers.shop;
  const { customers, orders } = shopData();
  mkdirSync(join(home, "context"), { recursive: true });
  const sessions = customers.slice(from, to).map(async ({ email, orders: [id] }) => {
    const session = crypto.randomUUID();
    const client = new Client({ name: "host", version: "1" });
    await client.connect(new StdioClientTransport({ command, args, env: { ...env, CLAUDE_CODE_SESSION_ID: session } }));
    await client.listTools();
    const agent = new ScriptedAgent({
      callTool: async ({ tool, args }) => toolResultOf((await client.callTool({ name: tool, arguments: args })) as any),
      note: (line) => appendFileSync(join(home, "context", `${session}.jsonl`), `${JSON.stringify(line)}\n`),
    });
    const { status, item } = orders.get(id);
    await agent.help({ email, wish: status === "packing" ? "cancel" : "track", item });
    await client.close();
  });
  await Promise.all(sessions);
}
