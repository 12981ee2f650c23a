import { spawn } from "node:child_process";
import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { ROOT, scratch } from "../../support/programs.ts";

const POLL_MS = 50;
export const CONSOLE = join(ROOT, "dist/stretto-console.js");

export interface Start {
  program?: string;
  /** The data directory. */
  home?: string;
  /** The user's home folder, where the hosts' configs are. */
  userHome?: string;
  listen?: string[];
  args?: string[];
  env?: Record<string, string>;
}

export type Running = Awaited<ReturnType<typeof startConsole>>;

/** Starts the built console on a free loopback port. */
export async function startConsole(start: Start = {}) {
  const { home = scratch(), userHome = scratch(), listen = ["--listen", "127.0.0.1:0"], args = [], env } = start;
  const child = spawn(process.execPath, [start.program ?? CONSOLE, ...listen, ...args], {
    cwd: userHome,
    env: { PATH: process.env.PATH, TMPDIR: process.env.TMPDIR, HOME: userHome, STRETTO_HOME: home, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  let stderr = "";
  child.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  const closed = once(child, "close");
  const failed = closed.then(() => Promise.reject(new Error(`the console ended: ${stderr}`)));
  const address = String((await Promise.race([once(child.stdout, "data"), failed]))[0]).trim();
  const { origin, port, searchParams } = new URL(address);
  const token = searchParams.get("token") ?? "";

  /** A request just as it is given: `fetch` would tidy its path, and set its Host. */
  function raw(method: string, path: string, headers: Record<string, string> = {}, body?: string) {
    return new Promise<{ status: number; headers: any; text: string }>((resolve, reject) => {
      const request = httpRequest(
        { host: "127.0.0.1", port, method, path, headers, agent: false },
        async (response) => {
          const text = Buffer.concat(await response.toArray()).toString();
          resolve({ status: response.statusCode ?? 0, headers: response.headers, text });
        },
      );
      request.on("error", reject).end(body);
    });
  }

  async function api(method: string, path: string, body?: unknown) {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await raw(method, `/api${path}`, headers, JSON.stringify(body));
    return { ...response, body: response.headers["content-type"]?.includes("json") && JSON.parse(response.text) };
  }

  async function get(path: string) {
    const { status, body, text } = await api("GET", path);
    if (status !== 200) throw new Error(`GET ${path} gave ${status}: ${text}`);
    return body;
  }

  /** Starts a job, and gives it once it has ended. */
  async function runJob(parameters: object) {
    const { status, body, text } = await api("POST", "/jobs", parameters);
    if (status !== 201) throw new Error(`the job was refused: ${text}`);
    for (;;) {
      const job = await get(`/jobs/${body.id}`);
      if (job.status !== "running") return job;
      await setTimeout(POLL_MS);
    }
  }

  async function stop(signal: NodeJS.Signals = "SIGTERM") {
    child.kill(signal);
    return (await closed)[0];
  }

  return { home, userHome, address, origin, port, token, raw, api, get, runJob, stop };
}
