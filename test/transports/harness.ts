// Starts proxies and servers on loopback, and ends them with the test.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { PROXY } from "../support/programs.ts";

export const fixture = (name: string) => join(import.meta.dirname, "fixtures", name);
export const PLAIN_COMMAND = ["--", process.execPath, fixture("plain-stdio.mjs")];
export const MIB = 2 ** 20;

/** Waits until `check` stops throwing. */
export const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

export interface Launch {
  env?: Record<string, string>;
  nodeFlags?: string[];
}

export interface RunningProxy {
  child: ChildProcessWithoutNullStreams;
  stderr(): string;
  exited: Promise<number | null>;
  /** Ends it as a service manager would, and waits until its logs are written. */
  stop(): Promise<number | null>;
}

export function runProxy(args: string[], { env, nodeFlags = [] }: Launch = {}): RunningProxy {
  const child = spawn(process.execPath, [...nodeFlags, PROXY, ...args], { env: { ...process.env, ...env } });
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (chunk) => {
    stderr += chunk;
  });
  child.stdin.on("error", () => {});
  const exited = once(child, "close").then(([status]) => status);
  const stop = () => {
    child.kill();
    return exited;
  };
  onTestFinished(async () => void (await stop()));
  return { child, stderr: () => stderr, exited, stop };
}

export async function listeningProxy(args: string[], launch?: Launch) {
  const proxy = runProxy(["--listen", "127.0.0.1:0", ...args], launch);
  const url = await eventually(() => {
    const found = /http:\/\/127\.0\.0\.1:\d+\/mcp/.exec(/listening.*/.exec(proxy.stderr())?.[0] ?? "")?.[0];
    if (!found) throw new Error(`The proxy is not listening: ${proxy.stderr()}`);
    return found;
  });
  return { ...proxy, url };
}

/** Returns the port. */
export async function bind(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return (server.address() as AddressInfo).port;
}

/** Returns the URL. */
export async function serve(listener: RequestListener): Promise<string> {
  return `http://127.0.0.1:${await bind(createServer(listener))}/mcp`;
}

/** The text of each session log in a folder. */
export function sessionLogs(folder: string): string[] {
  const names = readdirSync(folder).filter((name) => /\d\.jsonl$/.test(name));
  return names.sort().map((name) => readFileSync(join(folder, name), "utf8"));
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
