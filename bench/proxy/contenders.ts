import { execFileSync, execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { BUILDS } from "../support/builds.ts";
import { type Client, freePort, HttpClient, StdioClient } from "./clients.ts";

const HERE = import.meta.dirname;
const PEERS = join(HERE, "../peers");
export const proxyOf = (build: string) => join(build, "dist/stretto-proxy.js");
export const SERVER = join(HERE, "server.mjs");
export const STDIO_SERVER = [process.execPath, SERVER];

/** Nothing of the user's own: no HTTP proxy, no Node flags, and a home that is thrown away. */
export const cleanEnvironment = (home: string) => ({ PATH: process.env.PATH, HOME: home, USERPROFILE: home });

export interface Matchup {
  transport: string;
  peerName: string;
  /** Starts the proxy of each build, and last the other program. */
  launchers: (() => Promise<Client>)[];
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
  const recording = (build: string) => [proxyOf(build), "--record", join(home, "logs")];
  // A missing policy only records. A build from before policy files gets what its own `wrap` wrote.
  const policy = (build: string) =>
    execFileSync(process.execPath, [proxyOf(build), "--help"], { env }).includes("--policy ")
      ? ["--policy", join(home, "bench.policy.json")]
      : [];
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
      ours: (build: string) => overStdio(...recording(build), "--", ...STDIO_SERVER),
      peer: overStdio(join(HERE, "pipe-relay.mjs"), ...STDIO_SERVER),
    },
    {
      transport: "stdio with `--policy`",
      peerName: "pipe relay",
      ours: (build: string) => overStdio(...recording(build), ...policy(build), "--", ...STDIO_SERVER),
      peer: overStdio(join(HERE, "pipe-relay.mjs"), ...STDIO_SERVER),
    },
    {
      transport: "`--listen`",
      peerName: "mcp-proxy",
      ours: (build: string) => overHttp((port) => [...recording(build), "--listen", `127.0.0.1:${port}`]),
      peer: overHttp((port) => [mcpProxy, "--host", "127.0.0.1", "--port", String(port), "--server", "stream"]),
    },
    {
      transport: "`--upstream`",
      peerName: "mcp-remote",
      ours: (build: string) => overStdio(...recording(build), "--upstream", url),
      peer: overStdio(mcpRemote, url, "--allow-http", "--transport", "http-only", "--silent"),
    },
  ].map(({ ours, peer, ...names }) => ({ ...names, launchers: [...BUILDS.map(ours), peer] }));
  return { matchups, stop: () => upstream.stdin.end() };
}
