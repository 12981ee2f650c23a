// Hosts without an SDK, over stdio and over HTTP, which show every byte that they receive.
import { request as httpRequest, type IncomingMessage } from "node:http";
import { createInterface } from "node:readline";
import { createParser } from "eventsource-parser";
import { successOf } from "../support/calls.ts";
import { type Launch, runProxy } from "./harness.ts";

export const STATELESS = "2026-07-28";
export const STATEFUL = "2025-11-25";
export const ERAS = [STATEFUL, STATELESS];
export const STATELESS_META = {
  "io.modelcontextprotocol/protocolVersion": STATELESS,
  "io.modelcontextprotocol/clientCapabilities": {},
};

export const rpc = (id: unknown, method: string, params?: object) => ({ jsonrpc: "2.0", id, method, params });
export const initialize = (protocolVersion = STATEFUL) =>
  rpc(0, "initialize", { protocolVersion, capabilities: {}, clientInfo: { name: "test", version: "1" } });
export const INITIALIZED = { jsonrpc: "2.0", method: "notifications/initialized" };
export const cancellation = (requestId: unknown) => ({
  jsonrpc: "2.0",
  method: "notifications/cancelled",
  params: { requestId },
});

/** The value in the first text block of an answer, which must be a success. */
export const valueIn = (answer: any) => JSON.parse(successOf(answer).content[0].text);

export abstract class Host {
  /** The JSON text of every message received, in order. */
  readonly lines: string[] = [];
  readonly revision: string;
  readonly #waiting = new Map<unknown, (answer: any) => void>();
  #ids = 0;

  constructor(revision: string) {
    this.revision = revision;
  }

  abstract send(message: object): unknown;

  get messages(): any[] {
    return this.lines.flatMap((line) => JSON.parse(line));
  }

  async open(): Promise<this> {
    if (this.revision === STATELESS) return this;
    const answer = await this.ask(initialize(this.revision));
    if (answer.error) throw new Error(answer.error.message);
    await this.send(INITIALIZED);
    return this;
  }

  answerTo(id: unknown): Promise<any> {
    return new Promise((resolve) => this.#waiting.set(id, resolve));
  }

  ask(message: { id: unknown }): Promise<any> {
    const answer = this.answerTo(message.id);
    this.send(message);
    return answer;
  }

  message(method: string, { _meta, ...params }: any = {}) {
    return rpc(++this.#ids, method, {
      ...params,
      _meta: this.revision === STATELESS ? { ...STATELESS_META, ..._meta } : _meta,
    });
  }

  request(method: string, params?: object): Promise<any> {
    return this.ask(this.message(method, params));
  }

  /** Gives a success or a JSON-RPC error. No test's server gives `isError` on purpose, so that rejects. */
  async call(name: string, args: object = {}, _meta?: object): Promise<any> {
    const answer = await this.request("tools/call", { name, arguments: args, _meta });
    if (!answer.error) successOf(answer);
    return answer;
  }

  protected hear(line: string): void {
    this.lines.push(line);
    for (const message of [JSON.parse(line)].flat()) if (!message.method) this.#waiting.get(message.id)?.(message);
  }
}

export class StdioHost extends Host {
  readonly proxy;

  constructor(args: string[], revision = STATEFUL, launch?: Launch) {
    super(revision);
    this.proxy = runProxy(args, launch);
    createInterface({ input: this.proxy.child.stdout }).on("line", (line) => this.hear(line));
  }

  send(message: object): void {
    this.proxy.child.stdin.write(`${JSON.stringify(message)}\n`);
  }
}

export class HttpHost extends Host {
  readonly url: string;
  readonly headers: Record<string, string>;
  lastEventId: string | undefined;

  constructor(url: string, revision = STATEFUL, headers: Record<string, string> = {}) {
    super(revision);
    this.url = url;
    this.headers = { "content-type": "application/json", accept: "application/json, text/event-stream", ...headers };
  }

  send(message: object) {
    return this.post(message).ended;
  }

  post(message: any, headers: Record<string, string> = {}) {
    const name = message.params?.name;
    const mirrored = this.revision === STATELESS && {
      "mcp-protocol-version": STATELESS,
      "mcp-method": message.method,
      ...(name && { "mcp-name": name }),
    };
    return this.exchange("POST", { ...mirrored, ...headers }, JSON.stringify(message));
  }

  /** `started` resolves with the response's headers, and `ended` once its body has been heard or has broken off. */
  exchange(method: string, headers: Record<string, string> = {}, body?: string | Buffer) {
    const request = httpRequest(this.url, { method, headers: { ...this.headers, ...headers } });
    const started = new Promise<IncomingMessage>((resolve) => request.on("response", resolve));
    const ended = new Promise<{ status?: number; headers: IncomingMessage["headers"]; text: string }>((resolve) => {
      request.on("error", (error) => resolve({ headers: {}, text: error.message }));
      request.on("response", (response) => this.#read(response).then(resolve));
    });
    request.end(body);
    return { started, ended, hangUp: () => request.destroy() };
  }

  async #read(response: IncomingMessage) {
    const { statusCode: status, headers } = response;
    if (headers["mcp-session-id"]) this.headers["mcp-session-id"] = String(headers["mcp-session-id"]);
    const events = createParser({
      onEvent: ({ id, data }) => {
        this.lastEventId = id ?? this.lastEventId;
        if (data) this.hear(data);
      },
    });
    let text = "";
    response.setEncoding("utf8").on("data", (chunk) => {
      text += chunk;
      if (headers["content-type"] === "text/event-stream") events.feed(chunk);
    });
    await new Promise((resolve) => response.on("close", resolve));
    if (headers["content-type"] === "application/json" && response.complete) this.hear(text);
    return { status, headers, text };
  }
}
