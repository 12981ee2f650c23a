import { spawn } from "node:child_process";
import { existsSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const STRETTO = join(ROOT, "dist/stretto.js");
export const PROXY = join(ROOT, "dist/stretto-proxy.js");

/** A new folder, removed when the test file ends. */
export const scratch = () => mkdtempSync(join(tmpdir(), "t-"));

/** A path in the data that sits beside a maintainer's checkout, or undefined, with a message, when it is not there. */
export function sharedPath(path: string): string | undefined {
  const full = join(ROOT, "../shared", path);
  if (existsSync(full)) return full;
  console.warn(`Skipping the tests that need ../shared/${path}, which is not here.`);
  return undefined;
}

export interface RunOptions {
  env?: Record<string, string | undefined>;
  cwd?: string;
  input?: string | Buffer;
}

/** Runs a Node script to its end. */
export function runNode(script: string, args: string[], { env, cwd, input }: RunOptions = {}) {
  return new Promise<{ status: number | null; stdout: string; stderr: string }>((resolve, reject) => {
    const child = spawn(process.execPath, [script, ...args], { cwd, env: { ...process.env, ...env } });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (chunk) => {
        output[name] += chunk;
      });
    }
    child.on("error", reject).on("close", (status) => resolve({ status, ...output }));
    child.stdin.on("error", () => {}).end(input);
  });
}

/** Runs the built `stretto`. */
export const stretto = (args: string[], options?: RunOptions) => runNode(STRETTO, args, options);
