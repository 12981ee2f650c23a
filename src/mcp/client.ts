import { VERSION } from "../util/version.ts";
import { Signal, within } from "../util/wait.ts";
import { errorFrame, Frame } from "./frame.ts";
import { type Fields, fieldsOf, INITIALIZED, isFields, METHOD_NOT_FOUND, type Message, textOf } from "./message.ts";
import {
  CLIENT_CAPABILITIES_KEY,
  CLIENT_INFO_KEY,
  DISCOVER,
  FIRST_STATELESS_REVISION,
  PROTOCOL_VERSION_KEY,
} from "./revision.ts";
import type { Side } from "./side.ts";
import { ToolPages } from "./tool-pages.ts";

const LAST_SESSION_REVISION = "2025-11-25";
const CLIENT_INFO = { name: "stretto", version: VERSION };

export interface Handshake {
  revision: string;
  /** True when the server refused `initialize`, and speaks only the revisions that have none. */
  statelessOnly: boolean;
}

/** An error that the server answered with, as opposed to its silence or its end. */
class Refusal extends Error {}

/** Just enough of a client to see whether a server answers and which tools it has, and to run the demo. */
export class McpClient {
  readonly #server: Side;
  readonly #timeoutMs: number;
  readonly #waiting = new Map<string, Signal<Fields | Error>>();
  readonly #ended = new Signal<Error>();
  #requests = 0;
  #meta: Fields | undefined;
  #capabilities: Fields = {};

  constructor(server: Side, timeoutMs: number) {
    this.#server = server;
    this.#timeoutMs = timeoutMs;
    server.start({
      frame: (frame) => {
        for (const message of frame.messages) this.#receive(frame, message);
      },
      piece: () => this.#ended.fire(new Error("it sent a message that is too large to read")),
      drain: () => {},
      end: ({ reason }) => this.#ended.fire(new Error(reason)),
    });
  }

  /** Tries `initialize` first, as most hosts do. */
  async open(): Promise<Handshake> {
    const params = { protocolVersion: LAST_SESSION_REVISION, capabilities: {}, clientInfo: CLIENT_INFO };
    try {
      const result = await this.#ask("initialize", params);
      this.#capabilities = fieldsOf(result.capabilities);
      this.#send({ method: INITIALIZED });
      return { revision: textOf(result.protocolVersion) ?? LAST_SESSION_REVISION, statelessOnly: false };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#meta = {
        [PROTOCOL_VERSION_KEY]: FIRST_STATELESS_REVISION,
        [CLIENT_CAPABILITIES_KEY]: {},
        [CLIENT_INFO_KEY]: CLIENT_INFO,
      };
      const result = await this.#ask(DISCOVER, {}).catch(() => Promise.reject(error));
      this.#capabilities = fieldsOf(result.capabilities);
      return { revision: FIRST_STATELESS_REVISION, statelessOnly: true };
    }
  }

  /** The pages of the list that the proxy would read, with each tool as the server describes it. */
  async listTools(): Promise<Fields[]> {
    const tools = new Map<unknown, Fields>();
    const pages = new ToolPages();
    let page: Fields;
    do {
      page = await this.#ask("tools/list", { cursor: pages.cursor }).catch((error): Fields => {
        if (error instanceof Refusal && !this.#capabilities.tools) return {};
        throw error;
      });
      for (const tool of Array.isArray(page.tools) ? page.tools.filter(isFields) : []) tools.set(tool.name, tool);
    } while (pages.turn(page));
    return [...tools.values()];
  }

  callTool(name: string, args: Fields): Promise<Fields> {
    return this.#ask("tools/call", { name, arguments: args });
  }

  close(): Promise<void> {
    return this.#server.close();
  }

  async #ask(method: string, params: Fields): Promise<Fields> {
    const id = ++this.#requests;
    const answer = new Signal<Fields | Error>();
    this.#waiting.set(String(id), answer);
    this.#send({ id, method, params: { ...params, _meta: this.#meta } });
    const outcome = Promise.race([answer.promise, this.#ended.promise]);
    const inTime = await within(this.#timeoutMs, outcome);
    this.#waiting.delete(String(id));
    if (!inTime) throw new Error(`it did not answer ${method} within ${this.#timeoutMs / 1000} s`);
    const result = await outcome;
    if (result instanceof Error) throw result;
    return result;
  }

  #send(message: Fields): void {
    this.#server.send(new Frame(JSON.stringify({ jsonrpc: "2.0", ...message })));
  }

  #receive(frame: Frame, message: Message): void {
    if (message.kind === "request") {
      const pong = new Frame(`{"jsonrpc":"2.0","id":${message.id},"result":{}}`);
      this.#server.send(
        message.method === "ping" ? pong : errorFrame(message.id, "Method not found", METHOD_NOT_FOUND),
      );
    } else if (message.kind === "response") {
      const refusal = message.error && new Refusal(textOf(message.error.message) ?? "it answered with an error");
      // A large frame's `messages` leave its large values out.
      this.#waiting.get(message.id)?.fire(refusal ?? fieldsOf(JSON.parse(frame.textAt(message, ["result"]) ?? "{}")));
    }
  }
}
