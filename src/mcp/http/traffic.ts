import { randomUUID } from "node:crypto";
import { within } from "../../util/wait.ts";
import { errorFrame, Frame, type FrameContext, originOf } from "../frame.ts";
import { singleLine } from "../lines.ts";
import { type Fields, INTERNAL_ERROR, type RequestId, type Response, textOf } from "../message.ts";
import { DISCOVER } from "../revision.ts";
import {
  type Cursor,
  EVENT_STREAM_TYPE,
  type HttpMessage,
  JSON_TYPE,
  mediaType,
  readBody,
  readEvents,
} from "./body.ts";
import type { Headers, HttpClient } from "./client.ts";
import { Exchange } from "./exchange.ts";
import { isUnauthorized, networkCause, type UpstreamFailure } from "./failure.ts";

/** How long a stream may stay open after its last answer. Closing it at once would cost the connection. */
const LINGER_MS = 1000;
const POST_HEADERS = { "content-type": JSON_TYPE, accept: `${JSON_TYPE}, ${EVENT_STREAM_TYPE}` };

export type Warn = (text: string) => void;

/** The requests open at one server. It sees to it that each gets one answer, on whichever stream that comes. */
export class Traffic {
  readonly client: HttpClient;
  readonly warn: Warn;
  readonly #deliver: (frame: Frame) => void;
  readonly #open = new Map<RequestId, Exchange>();
  readonly #reading = new Set<HttpMessage>();
  #paused = false;

  constructor(client: HttpClient, deliver: (frame: Frame) => void, warn: Warn) {
    this.client = client;
    this.#deliver = deliver;
    this.warn = warn;
  }

  begin(frame: Frame): Exchange {
    const exchange = new Exchange(frame);
    for (const id of exchange.unanswered) this.#open.set(id, exchange);
    return exchange;
  }

  /** Makes a request of the transport's own, through `send`. The relay never hears of it. */
  async ask(method: string, params: Fields, like: Frame, waitMs: number, send: (exchange: Exchange) => Promise<void>) {
    const request = JSON.stringify({ jsonrpc: "2.0", id: `stretto-${randomUUID()}`, method, params });
    const exchange = this.begin(new Frame(request, originOf(like)));
    const answer = new Promise<Response>((resolve) => {
      exchange.onAnswer = (response) => void resolve(response);
    });
    void this.watch(exchange, send(exchange));
    const inTime = await within(waitMs, exchange.settled.promise);
    if (!inTime) this.fail(exchange, `it did not answer ${method} in ${waitMs / 1000} s`);
    return answer;
  }

  /** Waits for an exchange's streams to end, and answers with an error whatever they left open. */
  async watch(exchange: Exchange, sending: Promise<void>): Promise<void> {
    try {
      await sending;
      if (exchange.unanswered.size > 0) this.fail(exchange, "its response ended without an answer");
    } catch (error) {
      if (!exchange.settled.fired) this.fail(exchange, networkCause(error));
    }
    exchange.settled.fire();
  }

  post({ frame: { bytes, context }, onPost: onStart }: Exchange, own: Headers, url?: URL): Promise<HttpMessage> {
    const [headers, body] = [{ ...POST_HEADERS, ...own }, singleLine(bytes)];
    const { callerHeaders, traceHeaders } = context;
    return this.client.request({ method: "POST", url, headers, body, onStart, callerHeaders, traceHeaders });
  }

  /** Delivers the messages of a successful response, which is JSON or a stream, until it ends. */
  async read(response: HttpMessage, cursor: Cursor, from?: Exchange, onOther?: (data: Buffer, type: string) => void) {
    let linger: NodeJS.Timeout | undefined;
    this.#reading.add(response);
    if (this.#paused) response.pause();
    try {
      if (mediaType(response) !== EVENT_STREAM_TYPE) return this.#receive(await readBody(response), from);
      const closeSoon = () => {
        if (this.#reading.has(response)) linger = setTimeout(() => response.destroy(), LINGER_MS);
      };
      if (from?.unanswered.size === 0) closeSoon();
      else void from?.settled.promise.then(closeSoon);
      await readEvents(response, cursor, (data, type) =>
        type === "message" ? this.#receive(data, from) : onOther?.(data, type),
      );
    } catch (error) {
      response.destroy();
      throw error;
    } finally {
      clearTimeout(linger);
      this.#reading.delete(response);
    }
  }

  /** Passes on the server's own error where the host can use it, and otherwise one that names the status. */
  refuse(exchange: Exchange, { status, frame, error, cause }: UpstreamFailure): void {
    const usable = error && !isUnauthorized(status) && frame.messages.some((m) => "id" in m && m.id === exchange.id);
    if (usable) this.#take(frame);
    else this.fail(exchange, cause, frame.context);
  }

  /** Answers what is still open of an exchange with an error. */
  fail(exchange: Exchange, cause: string, context: FrameContext = { status: 502 }): void {
    const text = `The request to the MCP server at ${this.client.url.origin} failed: ${cause}`;
    const [first] = exchange.frame.messages;
    // A stateless probe is expected to fail at an older server, and the relay reports on its own requests.
    const expected = exchange.frame.context.own || (first?.kind === "request" && first.method === DISCOVER);
    if (!expected && !exchange.aborted) this.warn(text);
    for (const id of [...exchange.unanswered]) this.#answer(exchange, errorFrame(id, text, INTERNAL_ERROR, context));
    exchange.abort();
  }

  /** Stops waiting for one request, without an answer. */
  cancel(id: RequestId): void {
    const exchange = this.#open.get(id);
    if (!exchange) return;
    this.#close(exchange, id);
    if (exchange.unanswered.size === 0) exchange.abort();
  }

  cancelAll(): void {
    for (const id of [...this.#open.keys()]) this.cancel(id);
  }

  setPaused(paused: boolean): void {
    this.#paused = paused;
    for (const response of this.#reading) response[paused ? "pause" : "resume"]();
  }

  #receive(bytes: Buffer, from: Exchange | undefined): void {
    const frame = new Frame(this.client.withoutTokens(bytes), { related: from?.id });
    const [first] = frame.messages;
    if (first?.kind === "response" && first.id === "null" && from) {
      this.fail(from, `it could not read the request: ${textOf(first.error?.message)}`);
    } else if (first) this.#take(frame, from);
  }

  /** An answer to nothing that is open was replayed, or comes after a cancellation, and is dropped. */
  #take(frame: Frame, from?: Exchange): void {
    const answers = frame.messages.filter((message) => message.kind === "response");
    const [exchange] = answers.flatMap(({ id }) => {
      // A stateless host may use an id again, so a stream's second answer must not go to the id's next request.
      if (from?.id === id) return from.unanswered.has(id) ? from : [];
      return this.#open.get(id) ?? [];
    });
    if (exchange) this.#answer(exchange, frame);
    else if (answers.length < frame.messages.length) this.#deliver(frame);
  }

  #answer(exchange: Exchange, frame: Frame): void {
    const answers = frame.messages.filter((message) => message.kind === "response");
    const onward = exchange.onAnswer && answers[0] ? exchange.onAnswer(answers[0], frame) : frame;
    if (onward) this.#deliver(onward);
    for (const { id } of answers) this.#close(exchange.unanswered.has(id) ? exchange : this.#open.get(id), id);
  }

  #close(exchange: Exchange | undefined, id: RequestId): void {
    if (!exchange?.unanswered.delete(id)) return;
    if (this.#open.get(id) === exchange) this.#open.delete(id);
    if (exchange.unanswered.size === 0) exchange.settled.fire();
  }
}
