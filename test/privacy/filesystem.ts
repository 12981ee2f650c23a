// A real client, the built proxy and the real filesystem server.
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { rejectingToolErrors } from "../support/calls.ts";
import { PROXY, ROOT } from "../support/programs.ts";

const SERVER = join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");

export const filesystemServer = (root: string) => [process.execPath, SERVER, root];

export async function connect(flags: string[], root: string, env = {}, nodeFlags: string[] = []): Promise<Client> {
  const client = rejectingToolErrors(new Client({ name: "test", version: "1" }));
  const args = [...nodeFlags, PROXY, ...flags, "--", ...filesystemServer(root)];
  const transport = new StdioClientTransport({
    command: process.execPath,
    args,
    env: { ...process.env, ...env } as any,
    stderr: "ignore",
  });
  await client.connect(transport);
  await client.listTools();
  return client;
}
