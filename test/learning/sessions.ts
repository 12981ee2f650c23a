import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect } from "vitest";
import { rejectingToolErrors } from "../support/calls.ts";
import { PROXY, scratch, stretto } from "../support/programs.ts";

/** One session through the proxy. `call` gives the text blocks of a result. */
export async function session(flags: string[], server: string[], env: object, work: (call) => Promise<void>) {
  const client = rejectingToolErrors(new Client({ name: "test", version: "1" }));
  const args = [PROXY, ...flags, "--", ...server];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, env: { ...process.env, ...env }, stderr: "ignore" }),
  );
  await client.listTools();
  try {
    await work(async (name, args) =>
      (await client.callTool({ name, arguments: args })).content.map(({ text }) => text),
    );
  } finally {
    await client.close();
  }
}

export async function learnFrom(logs: string): Promise<string[]> {
  const flow = join(scratch(), "learned.flow.json");
  expect(await stretto(["learn", "--sessions", logs, "--out", flow])).toMatchObject({ status: 0 });
  return ["--flow", flow, "--flow-deadline", "60000"];
}
