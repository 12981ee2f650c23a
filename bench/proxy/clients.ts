// Hosts that do as little as they can, each with the process that it talks to.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { Agent, request as httpRequest } from "node:http";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const REVISION = "2025-11-25";
const CONNECT_RETRY_MS = 2;
const START_LIMIT_MS = 60_000;

export abstract class Client {
  protected readonly child: ChildProcess;
  /** Rejects when the process ends, so that no wait outlives it. */
  protected readonly died: Promise<never>;
  readonly #startedMs = performance.now();
  #ids = 0;

  constructor(args: string[], env: NodeJS.ProcessEnv) {
    this.child = spawn(process.execPath, args, { env, stdio: ["pipe", "pipe", "pipe"] });
    let stderr = "";
    this.child.stderr?.on("data", (chunk) => {
      stderr = (stderr + chunk).slice(-2000);
    });
    this.died = once(this.child, "exit").then(() => Promise.reject(new Error(`${args[0]} ended: ${stderr}`)));
    this.died.catch(() => {});
  }

  /** Sends one message, and resolves to the text of its answer if it expects one. */
  protected abstract exchange(json: string, expectsAnswer: boolean): Promise<string>;

  /** Opens the session. Returns the milliseconds from the process's start to its first answer. */
  async open(): Promise<number> {
    const params = { protocolVersion: REVISION, capabilities: {}, clientInfo: { name: "bench", version: "1" } };
    await this.request("initialize", JSON.stringify(params));
    const startMs = performance.now() - this.#startedMs;
    await this.exchange('{"jsonrpc":"2.0","method":"notifications/initialized"}', false);
    await this.request("tools/list", "{}");
    return startMs;
  }

  /** Takes JSON text and gives JSON text, so that the host's own parsing stays out of the time. */
  request(method: string, params: string): Promise<string> {
    return this.exchange(`{"jsonrpc":"2.0","id":${++this.#ids},"method":"${method}","params":${params}}`, true);
  }

  async call(name: string, args: object): Promise<string> {
    const answer = await this.request("tools/call", JSON.stringify({ name, arguments: args }));
    if (!answer.includes('"result":') || answer.includes('"isError":true')) throw new Error(answer.slice(0, 200));
    return answer;
  }

  /** Of the process alone, without the server that it started. */
  residentMegabytes(): number {
    return Number(execFileSync("ps", ["-o", "rss=", "-p", String(this.child.pid)])) / 1024;
  }

  async close(): Promise<void> {
    this.child.stdin?.end();
    this.child.kill();
    await this.died.catch(() => {});
  }
}

export class StdioClient extends Client {
  #waiting: { resolve(line: string): void; reject(error: unknown): void } | undefined;

  constructor(args: string[], env: NodeJS.ProcessEnv) {
    super(args, env);
    const chunks: Buffer[] = [];
    this.child.stdout?.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      if (chunk.at(-1) === 0x0a) this.#waiting?.resolve(Buffer.concat(chunks.splice(0)).toString());
    });
    this.died.catch((error) => this.#waiting?.reject(error));
  }

  protected exchange(json: string, expectsAnswer: boolean): Promise<string> {
    return new Promise((resolve, reject) => {
      this.#waiting = { resolve, reject };
      this.child.stdin?.write(`${json}\n`);
      if (!expectsAnswer) resolve("");
    });
  }
}

export class HttpClient extends Client {
  readonly #port: number;
  readonly #agent = new Agent({ keepAlive: true });
  readonly #headers: Record<string, string> = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };

  constructor(args: string[], env: NodeJS.ProcessEnv, port: number) {
    super(args, env);
    this.#port = port;
    this.child.stdout?.resume();
  }

  /** A refused connection means that the process is not listening yet. */
  protected async exchange(json: string): Promise<string> {
    for (
      const limitMs = performance.now() + START_LIMIT_MS;
      ;
      await Promise.race([sleep(CONNECT_RETRY_MS), this.died])
    ) {
      try {
        return await this.#post(json);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ECONNREFUSED" || performance.now() > limitMs) throw error;
      }
    }
  }

  override close(): Promise<void> {
    this.#agent.destroy();
    return super.close();
  }

  #post(json: string): Promise<string> {
    return new Promise((resolve, reject) => {
      const target = { host: "127.0.0.1", port: this.#port, path: "/mcp", agent: this.#agent };
      const request = httpRequest({ ...target, method: "POST", headers: this.#headers }, (response) => {
        const session = response.headers["mcp-session-id"];
        if (session) Object.assign(this.#headers, { "mcp-session-id": session, "mcp-protocol-version": REVISION });
        const chunks: Buffer[] = [];
        response.on("data", (chunk) => chunks.push(chunk)).on("end", () => resolve(Buffer.concat(chunks).toString()));
      });
      request.on("error", reject).end(json);
    });
  }
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
