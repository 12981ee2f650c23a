import { setTimeout as sleep } from "node:timers/promises";
import { INVALID_PARAMS, METHOD_NOT_FOUND } from "../message.ts";
import { TooLarge } from "../oversized.ts";
import { type Cursor, EVENT_STREAM_TYPE, type HttpMessage, mediaType } from "./body.ts";
import { abortedBy, type Headers, isSuccess } from "./client.ts";
import type { Exchange } from "./exchange.ts";
import { networkCause, readFailure, type UpstreamFailure } from "./failure.ts";
import { isStatelessError, SESSION_HEADER, VERSION_HEADER } from "./mirror.ts";
import type { Traffic } from "./traffic.ts";

const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 30_000;
/** Reconnections in a row that bring nothing, after which a request's answer is given up. */
const MAX_EMPTY_RESUMPTIONS = 5;
const ENDPOINT_WAIT_MS = 10_000;
const NO_SESSION = /session|not initialized/i;

class WrongTransport extends Error {}

/** One session with a server of revision 2025-11-25 or older, over Streamable HTTP or the HTTP+SSE before it. */
export class HttpSession {
  /** The server has forgotten the session. */
  lost = false;
  readonly #traffic: Traffic;
  readonly #headers: Headers = {};
  readonly #ending = new AbortController();
  /** Where messages are posted under HTTP+SSE, whose answers all come on one stream. */
  #endpoint: URL | undefined;
  readonly #onStream = new Set<Exchange>();
  #streamFailure: string | undefined;

  constructor(traffic: Traffic) {
    this.#traffic = traffic;
  }

  useRevision(revision: string): void {
    this.#headers[VERSION_HEADER] = revision;
  }

  /** Sends `initialize`. Unless the server `isSse`, it tries Streamable HTTP first, and then HTTP+SSE. */
  async open(initialize: Exchange, isSse: boolean): Promise<void> {
    const refusal = isSse ? undefined : await this.#postFirst(initialize);
    if (initialize.unanswered.size === 0) return;
    // A stateless server's error, a challenge or a rate limit is about the request, and not about the transport.
    const isFinal = refusal && (isStatelessError(refusal.error) || [401, 429].includes(refusal.status));
    const failure = isFinal ? refusal : await this.#findEndpoint();
    if (this.#endpoint) return this.send(initialize);
    const reported = isSse ? failure : refusal;
    if (typeof reported === "string") this.#traffic.fail(initialize, reported);
    else if (reported) this.#traffic.refuse(initialize, reported);
  }

  /** Resolves when the exchange's own streams have ended. */
  async send(exchange: Exchange): Promise<void> {
    const response = await this.#traffic.post(exchange, this.#headers, this.#endpoint);
    if (isSuccess(response)) {
      return this.#endpoint ? this.#awaitOnStream(exchange, response) : this.#follow(exchange, response);
    }
    const refusal = await this.#failureOf(response);
    if (!this.#noteLoss(refusal)) return this.#traffic.refuse(exchange, refusal);
    const cause = `its session has expired (HTTP ${refusal.status}), so it did not run the request`;
    this.#traffic.fail(exchange, `${cause}. Send it again, and it will go to a new session`, { status: 503 });
  }

  /** Keeps the stream of the server's own messages open. Resolves once the first attempt has its response. */
  listen(): Promise<void> {
    return new Promise((attempted) => {
      if (this.#endpoint) attempted();
      else this.#keepListening(attempted).catch(attempted);
    });
  }

  /** Closes the streams, and tells the server if it still knows the session. */
  async end(waitMs: number): Promise<void> {
    if (this.#ending.signal.aborted) return;
    this.#ending.abort();
    if (this.lost || !this.#headers[SESSION_HEADER]) return;
    // If this fails, the server will expire the session itself.
    (await this.#request("DELETE", AbortSignal.timeout(waitMs)).catch(() => undefined))?.resume();
  }

  async #postFirst(initialize: Exchange): Promise<UpstreamFailure | undefined> {
    const response = await this.#traffic.post(initialize, this.#headers);
    if (!isSuccess(response)) return this.#failureOf(response);
    const id = response.headers[SESSION_HEADER];
    if (id) this.#headers[SESSION_HEADER] = String(id);
    // Some HTTP+SSE servers open their stream for any method, and would never answer on it.
    const onOther = (_: Buffer, type: string) => {
      if (type === "endpoint") throw new WrongTransport();
    };
    await this.#follow(initialize, response, onOther).catch((error) => {
      if (!(error instanceof WrongTransport)) throw error;
    });
    return undefined;
  }

  /** Reads a response and, while its answer is missing, the connections that resume it. The POST is never repeated. */
  async #follow(exchange: Exchange, first: HttpMessage, onOther?: (data: Buffer, type: string) => void): Promise<void> {
    const cursor: Cursor = { heard: 0 };
    let connection = Promise.resolve(first);
    for (let emptyAttempts = 0; ; ) {
      const { heard } = cursor;
      let failure: unknown;
      try {
        const response = await connection;
        if (isSuccess(response)) await this.#traffic.read(response, cursor, exchange, onOther);
        else {
          const refusal = await this.#failureOf(response);
          failure = new Error(`its stream broke and could not be resumed: ${refusal.cause}`);
          if (this.#noteLoss(refusal) || !isTransient(refusal)) emptyAttempts = MAX_EMPTY_RESUMPTIONS;
        }
      } catch (error) {
        if (error instanceof TooLarge || error instanceof WrongTransport) throw error;
        failure = error;
      }
      emptyAttempts = cursor.heard > heard ? 0 : emptyAttempts + 1;
      if (exchange.unanswered.size === 0) return;
      if (!cursor.lastEventId || emptyAttempts >= MAX_EMPTY_RESUMPTIONS) {
        if (failure) throw failure;
        return;
      }
      await sleep(retryDelayMs(cursor, emptyAttempts), undefined, { signal: exchange.signal });
      connection = this.#get(exchange.signal, cursor);
    }
  }

  async #keepListening(attempted: () => void): Promise<void> {
    const { signal } = this.#ending;
    const cursor: Cursor = { heard: 0 };
    let offered = false;
    for (let emptyAttempts = 0; ; emptyAttempts++) {
      const { heard } = cursor;
      try {
        const response = await this.#get(signal, cursor).finally(attempted);
        if (isEventStream(response)) {
          offered = true;
          await this.#traffic.read(response, cursor);
        } else {
          const refusal = await this.#failureOf(response);
          // A server without the stream may say so with any status. One that had it may not yet know that it closed.
          if (offered ? this.#noteLoss(refusal) || refusal.status === 405 : !isTransient(refusal)) return;
          if (refusal.status === 400) cursor.lastEventId = undefined;
        }
      } catch (error) {
        // No request waits on this stream, so a break costs only a new connection, which must skip what was too large.
        if (error instanceof TooLarge) cursor.lastEventId = undefined;
      }
      if (cursor.heard > heard) emptyAttempts = 0;
      await sleep(retryDelayMs(cursor, emptyAttempts), undefined, { signal });
    }
  }

  /** Opens an HTTP+SSE session: a GET, whose first event says where to post. Resolves to the cause if there is none. */
  #findEndpoint(): Promise<UpstreamFailure | string | undefined> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        resolve(`it named no endpoint in ${ENDPOINT_WAIT_MS / 1000} s`);
        this.#ending.abort();
      }, ENDPOINT_WAIT_MS);
      const onEvent = (data: Buffer, type: string) => {
        if (type !== "endpoint") return;
        clearTimeout(timer);
        this.#endpoint = new URL(data.toString(), this.#traffic.client.url);
        resolve(undefined);
      };
      const stream = async () => {
        const response = await this.#get(this.#ending.signal);
        if (!isSuccess(response)) return this.#failureOf(response);
        if (isEventStream(response)) await this.#traffic.read(response, { heard: 0 }, undefined, onEvent);
        else response.destroy();
        return this.#endpoint ? "it closed its event stream" : "it answered a GET with no HTTP+SSE stream";
      };
      void stream()
        .catch(networkCause)
        .then((failure) => {
          clearTimeout(timer);
          resolve(failure);
          if (!this.#endpoint || typeof failure !== "string") return;
          this.lost = true;
          this.#streamFailure = failure;
          for (const exchange of this.#onStream) this.#traffic.fail(exchange, failure);
        });
    });
  }

  async #awaitOnStream(exchange: Exchange, accepted: HttpMessage): Promise<void> {
    accepted.resume();
    if (exchange.unanswered.size === 0) return;
    if (this.#streamFailure) throw new Error(this.#streamFailure);
    this.#onStream.add(exchange);
    await exchange.settled.promise;
    this.#onStream.delete(exchange);
  }

  /** The specification's sign is 404, but many servers answer 400 with a word about the session. */
  #noteLoss({ status, error, cause }: UpstreamFailure): boolean {
    const hasSession = this.#endpoint !== undefined || SESSION_HEADER in this.#headers;
    const aboutTheRequest = error?.code === METHOD_NOT_FOUND || error?.code === INVALID_PARAMS;
    const lost = hasSession && !aboutTheRequest && (status === 404 || (status === 400 && NO_SESSION.test(cause)));
    this.lost ||= lost;
    return lost;
  }

  #get(signal: AbortSignal, cursor?: Cursor): Promise<HttpMessage> {
    const resuming = cursor?.lastEventId && { "last-event-id": cursor.lastEventId };
    return this.#request("GET", signal, { accept: EVENT_STREAM_TYPE, ...resuming });
  }

  #request(method: "GET" | "DELETE", signal: AbortSignal, own?: Headers): Promise<HttpMessage> {
    const headers = { ...this.#headers, ...own };
    return this.#traffic.client.request({ method, headers, onStart: abortedBy(signal) });
  }

  #failureOf(response: HttpMessage): Promise<UpstreamFailure> {
    return readFailure(response, this.#traffic.client);
  }
}

function isTransient({ status }: UpstreamFailure): boolean {
  return status >= 500 || status === 429;
}

function isEventStream(response: HttpMessage): boolean {
  return isSuccess(response) && mediaType(response) === EVENT_STREAM_TYPE;
}

/** What the server asked for, or else a wait that doubles with each attempt that brought nothing. */
function retryDelayMs({ retryMs }: Cursor, emptyAttempts: number): number {
  const backoffMs = Math.min(FIRST_RETRY_MS * 2 ** emptyAttempts, MAX_RETRY_MS);
  // A timer past 31 bits would fire at once.
  return Math.min(Math.max(retryMs ?? 0, backoffMs), 2 ** 31 - 1);
}
