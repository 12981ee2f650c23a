import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Client, freePort, HttpClient, StdioClient } from "./clients.ts";

const HERE = import.meta.dirname;
const PEERS = join(HERE, "../peers");
export const PROXY = join(HERE, "../../dist/stretto-proxy.js");
export const STRETTO = join(HERE, "../../dist/stretto.js");
export const SERVER = join(HERE, "server.mjs");
export const STDIO_SERVER = [process.execPath, SERVER];

/** Nothing of the user's own: no HTTP proxy, no Node flags, and a home that is thrown away. */
export const cleanEnvironment = (home: string) => ({ PATH: process.env.PATH, HOME: home, USERPROFILE: home });

export interface Matchup {
  transport: string;
  peerName: string;
  ours(): Promise<Client>;
  peer(): Promise<Client>;
}

/** The other proxies are not dependencies of the package, so the first run installs them. */
function peerProgram(name: string): string {
  const program = join(PEERS, "node_modules/.bin", name);
  if (!existsSync(program)) {
    execSync("npm ci --ignore-scripts --no-audit --no-fund --loglevel=error", { cwd: PEERS, stdio: ["ignore", 2, 2] });
  }
  return program;
}

/** Each of our three transports against the lightest or best-known program that does the same job. */
export async function startMatchups(home: string): Promise<{ matchups: Matchup[]; stop(): void }> {
  const [mcpProxy, mcpRemote] = [peerProgram("mcp-proxy"), peerProgram("mcp-remote")];
  const env = cleanEnvironment(home);
  const upstream = spawn(process.execPath, [SERVER, "http"], { env, stdio: ["pipe", "pipe", "inherit"] });
  const url = String(await once(upstream.stdout, "data")).trim();
  const recording = [PROXY, "--record", join(home, "logs")];
  const overStdio =
    (...args: string[]) =>
    async () =>
      new StdioClient(args, env);
  const overHttp = (args: (port: number) => string[]) => async () => {
    const port = await freePort();
    return new HttpClient([...args(port), "--", ...STDIO_SERVER], env, port);
  };
  const matchups = [
    {
      transport: "stdio",
      peerName: "pipe relay",
      ours: overStdio(...recording, "--", ...STDIO_SERVER),
      peer: overStdio(join(HERE, "pipe-relay.mjs"), ...STDIO_SERVER),
    },
    {
      transport: "`--listen`",
      peerName: "mcp-proxy",
      ours: overHttp((port) => [...recording, "--listen", `127.0.0.1:${port}`]),
      peer: overHttp((port) => [mcpProxy, "--host", "127.0.0.1", "--port", String(port), "--server", "stream"]),
    },
    {
      transport: "`--upstream`",
      peerName: "mcp-remote",
      ours: overStdio(...recording, "--upstream", url),
      peer: overStdio(mcpRemote, url, "--allow-http", "--transport", "http-only", "--silent"),
    },
  ];
  return { matchups, stop: () => upstream.stdin.end() };
}
