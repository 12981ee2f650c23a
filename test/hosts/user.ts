// A user's machine, and stand-ins for the hosts that read configs by their own rules and share no code with src/hosts.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml, stringify as stringifyToml } from "smol-toml";
import { expect, onTestFinished } from "vitest";
import { rejectingToolErrors } from "../support/calls.ts";
import { ROOT, type RunOptions, scratch, stretto } from "../support/programs.ts";

export const SMALL_SERVER = join(ROOT, "test/hosts/server.mjs");
export const FILESYSTEM_SERVER = join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");

const APPS = process.platform === "darwin" ? "Library/Application Support" : ".config";
const DOLLAR_BRACES = /\$\{(\w+)\}/g;
const ENV_COLON = /\$\{env:(\w+)\}/g;

export const HOSTS = {
  "claude-code": { file: ".claude.json", key: "mcpServers", placeholder: DOLLAR_BRACES },
  "claude-desktop": { file: `${APPS}/Claude/claude_desktop_config.json`, key: "mcpServers", placeholder: undefined },
  cursor: { file: ".cursor/mcp.json", key: "mcpServers", placeholder: ENV_COLON },
  vscode: { file: `${APPS}/Code/User/mcp.json`, key: "servers", placeholder: ENV_COLON },
  codex: { file: ".codex/config.toml", key: "mcp_servers", placeholder: undefined },
  gemini: { file: ".gemini/settings.json", key: "mcpServers", placeholder: DOLLAR_BRACES },
};
export type HostName = keyof typeof HOSTS;
export const HOST_NAMES = Object.keys(HOSTS) as HostName[];

export class User {
  readonly home: string;
  readonly project: string;
  readonly data: string;

  constructor(folder = `Zoë's "home" & more`) {
    this.home = join(scratch(), folder);
    this.project = join(this.home, "project");
    this.data = join(this.home, ".stretto");
    mkdirSync(this.project, { recursive: true });
  }

  run(args: string[], options: RunOptions = {}) {
    return stretto(args, { cwd: this.project, ...options, env: { HOME: this.home, ...options.env } });
  }

  /** Runs a command that must succeed, and returns its stdout. */
  async ok(...args: string[]): Promise<string> {
    const { status, stdout, stderr } = await this.run(args);
    expect(status, stderr + stdout).toBe(0);
    return stdout;
  }

  /** Wraps every server, and gives each one's outcome, or the reason why it was left alone. */
  async outcomes(...flags: string[]): Promise<Record<string, string>> {
    const { configs } = JSON.parse(await this.ok("wrap", "--yes", "--json", ...flags));
    const servers = configs.flatMap((config: any) => config.servers);
    return Object.fromEntries(servers.map((server: any) => [server.name, server.reason ?? server.outcome]));
  }

  write(path: string, content: string | Buffer): string {
    const full = join(this.home, path);
    mkdirSync(dirname(full), { recursive: true });
    writeFileSync(full, content);
    return full;
  }

  read(path: string): string {
    return readFileSync(join(this.home, path), "utf8");
  }

  configure(host: HostName, servers: object): string {
    const config = { [HOSTS[host].key]: servers };
    return this.write(HOSTS[host].file, host === "codex" ? stringifyToml(config) : JSON.stringify(config, null, 2));
  }

  servers(host: HostName): any {
    return serversIn(host, this.read(HOSTS[host].file));
  }

  /** The lines of each session log of a server. */
  logs(name: string): any[][] {
    const folder = join(this.data, "logs", name);
    const names = existsSync(folder) ? readdirSync(folder).filter((file) => /\d\.jsonl$/.test(file)) : [];
    const linesOf = (file: string) => readFileSync(join(folder, file), "utf8").trim().split("\n");
    return names.sort().map((file) => linesOf(file).map((line) => JSON.parse(line)));
  }

  /** Runs the hooks that a host's file has for an event, by the shell. */
  async fireHook(file: string, input: { hook_event_name: string; [field: string]: unknown }) {
    const listed = parseJsonc(this.read(file)).hooks[input.hook_event_name];
    for (const hook of listed.flatMap((item: any) => item.hooks ?? item)) {
      const child = spawn("/bin/sh", ["-c", hook.command], { env: { PATH: "" }, cwd: "/" });
      let output = "";
      for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
      child.stdin.on("error", () => {}).end(JSON.stringify(input));
      expect([(await once(child, "close"))[0], output]).toEqual([0, ""]);
    }
  }
}

export function serversIn(host: HostName, text: string): any {
  const parse = host === "codex" ? parseToml : host === "vscode" ? parseJsonc : JSON.parse;
  return parse(text)[HOSTS[host].key];
}

/** Starts an entry with an empty PATH, in the root folder, and with only the variables of `hostEnv` that it names. */
export async function connect(host: HostName, entry: any, hostEnv: Record<string, string> = {}): Promise<Client> {
  const { placeholder } = HOSTS[host];
  const expand = (text: string) => (placeholder ? text.replace(placeholder, (_, name) => hostEnv[name] ?? "") : text);
  const env = Object.fromEntries([
    ["PATH", ""],
    ...(entry.env_vars ?? []).map((name: string) => [name, hostEnv[name]]),
    ...Object.entries<string>(entry.env ?? {}).map(([name, value]) => [name, expand(value)]),
  ]);
  const client = rejectingToolErrors(new Client({ name: host, version: "1" }));
  await client.connect(
    new StdioClientTransport({ command: entry.command, args: entry.args.map(expand), env, cwd: "/" }),
  );
  onTestFinished(() => client.close());
  return client;
}

export async function callOnce(host: HostName, entry: any, hostEnv?: Record<string, string>): Promise<any> {
  const client = await connect(host, entry, hostEnv);
  const result: any = await client.callTool({ name: "echo", arguments: {} });
  await client.close();
  return JSON.parse(result.content[0].text);
}

/** An HTTP server on loopback. `/signin` asks for OAuth, and `echo` gives back the request's headers. */
export async function serveHttp(): Promise<{ url: string; requests: IncomingHttpHeaders[] }> {
  const requests: IncomingHttpHeaders[] = [];
  const server = createServer(async (request, response) => {
    requests.push(request.headers);
    if (request.url === "/signin") return response.writeHead(401, { "www-authenticate": "Bearer" }).end();
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = JSON.parse(Buffer.concat(await request.toArray()).toString());
    if (id === undefined) return response.writeHead(202).end();
    const result = {
      initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: "remote", version: "1" } },
      "tools/list": { tools: [{ name: "echo", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }] },
      "tools/call": { content: [{ type: "text", text: JSON.stringify(request.headers) }] },
    }[method as string];
    response.writeHead(200, { "content-type": "application/json" });
    return response.end(JSON.stringify({ jsonrpc: "2.0", id, result: result ?? {} }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}
