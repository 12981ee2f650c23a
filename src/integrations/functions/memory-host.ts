import type { Settings } from "../../apps/proxy/settings.ts";
import type { Delivered } from "../../core/predict/offer.ts";
import type { RequestId } from "../../mcp/message.ts";
import { Signal } from "../../util/wait.ts";
import { type ProxySession, startSession } from "../proxy/session.ts";
import type { FunctionServer } from "./function-server.ts";
import { MemorySide } from "./memory-side.ts";
import type { WrittenResult } from "./values.ts";

let sessionCount = 0;

/** Plays the MCP host in front of the proxy. */
export class MemoryHost {
  readonly #server: FunctionServer;
  readonly #waiting = new Map<RequestId, { answered: Signal; lookups: Delivered[] }>();
  readonly #side = new MemorySide((message) => "id" in message && this.#waiting.get(message.id)?.answered.fire());
  readonly #session: ProxySession;
  #requests = 0;
  #listed: Promise<unknown> | undefined;
  #closed = false;

  constructor(server: FunctionServer, settings: Settings) {
    this.#server = server;
    this.#session = startSession(this.#side, server.side, settings, ++sessionCount);
    this.#session.onDelivery = (id, lookups) => this.#waiting.get(id)?.lookups.push(...lookups);
  }

  /** Puts the tool list in the log, at the first call, so that a session without calls leaves no file. */
  ready(): Promise<unknown> {
    this.#listed ??= this.ask("tools/list", "{}");
    return this.#listed;
  }

  /**
   * Gives the lookups that came with the answer, and never rejects.
   * @param params as JSON text
   * @param running the call's own result, for the server to answer with
   */
  async ask(method: string, params: string, running?: Promise<WrittenResult>): Promise<Delivered[]> {
    if (this.#closed) return [];
    const id = String(++this.#requests);
    if (running) this.#server.expect(id, running);
    const waiting = { answered: new Signal(), lookups: [] };
    this.#waiting.set(id, waiting);
    this.#side.emit(`"id":${id},"method":"${method}","params":${params}`);
    await waiting.answered.promise;
    this.#waiting.delete(id);
    return waiting.lookups;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#session.stop();
    this.#server.abortLookups();
    await this.#session.done;
  }
}
