import { StrettoError } from "../../util/errors.ts";
import { within } from "../../util/wait.ts";
import { cancelledIds, Frame, originOf } from "../frame.ts";
import { type Fields, INITIALIZED, type Message, type Response, textOf } from "../message.ts";
import { oversizeRefuser } from "../oversized.ts";
import { statelessRevision } from "../revision.ts";
import { MAX_MESSAGE_BYTES, type Receiver, type Side } from "../side.ts";
import { type Authorizer, HttpClient } from "./client.ts";
import { Cookies } from "./cookies.ts";
import { readCredentials } from "./credentials.ts";
import type { Exchange } from "./exchange.ts";
import { isStatelessError } from "./mirror.ts";
import { routesIn } from "./network.ts";
import { HttpSession } from "./session.ts";
import { StatelessLink } from "./stateless.ts";
import { Traffic, type Warn } from "./traffic.ts";

const ONLY_STATELESS =
  "The server speaks only the stateless revision of MCP, and the host began with initialize. " +
  "For Claude Code, set MCP_PROTOCOL_NEGOTIATION=auto; for others, wrap mcp-remote URL --protocol auto.";
/** How long calls wait for the server to accept `notifications/initialized`, and then to open its own stream. */
const INITIALIZED_WAIT_MS = 2000;
const STREAM_WAIT_MS = 250;
const RENEWAL_WAIT_MS = 30_000;
const DELETE_WAIT_MS = 1000;
const HURRIED_DELETE_WAIT_MS = 300;
/** A refresh token that has been spent is lost unless its successor is saved. */
const NEW_TOKEN_WAIT_MS = 5000;
/** Past either, the host is asked to pause. */
const MAX_OPEN_POSTS = 1024;
const MAX_OPEN_BYTES = 2 * MAX_MESSAGE_BYTES;

export interface UpstreamOptions {
  /** The variable that holds a bare bearer token. */
  bearer?: string;
  /** The server speaks HTTP+SSE, so no POST is tried first. */
  sse?: boolean;
  login?: Authorizer;
  env?: NodeJS.ProcessEnv;
  warn?: Warn;
}

/**
 * Checks the flags and the environment once. Each call of the result opens a connection of its own to the server.
 * One for a `shared` host keeps no cookies, since one client's would go with another's calls.
 */
export function upstreamOpener(url: URL, headerFlags: string[], options: UpstreamOptions = {}) {
  const { bearer, sse = false, login, env = process.env, warn = () => {} } = options;
  if (url.protocol !== "http:" && url.protocol !== "https:") {
    throw new StrettoError("cannot use --upstream: the URL must start with http:// or https://");
  }
  const [credentials, route] = [readCredentials(headerFlags, bearer, env), routesIn(env, url)];
  return (host?: Side): Side => {
    const cookies = host?.shared ? undefined : new Cookies();
    return new Upstream(new HttpClient(url, credentials, route, { cookies, login, host }), sse, warn);
  };
}

/** A server behind a URL, in any revision. The host's own messages decide which. */
class Upstream implements Side {
  readonly #traffic: Traffic;
  readonly #stateless: StatelessLink;
  readonly #sse: boolean;
  #session: HttpSession;
  #receiver: Receiver | undefined;
  /** The parameters of the host's initialize request, kept to open a new session when the server forgets this one. */
  #opening: Fields | undefined;
  /** POSTs overtake each other, so messages wait here while a session opens. */
  readonly #queue: Exchange[] = [];
  #holding = false;
  readonly #unfinished = new Set<Exchange>();
  #unfinishedBytes = 0;
  #owesDrain = false;
  #justRenewed = false;
  #finishing = false;
  #closing: Promise<void> | undefined;

  constructor(client: HttpClient, sse: boolean, warn: Warn) {
    this.#sse = sse;
    this.#traffic = new Traffic(client, (frame) => this.#deliver(frame), warn);
    this.#stateless = new StatelessLink(this.#traffic);
    this.#session = new HttpSession(this.#traffic);
  }

  start(receiver: Receiver): void {
    this.#receiver = receiver;
  }

  send(frame: Frame): boolean {
    const [message] = frame.messages;
    // Blank lines and stray text on stdio have no meaning as a POST.
    if (this.#closing || !message || this.#cancels(frame)) return true;
    const exchange = this.#traffic.begin(frame);
    this.#unfinished.add(exchange);
    this.#unfinishedBytes += frame.bytes.length;
    void exchange.settled.promise.then(() => this.#finished(exchange));
    // The server may need this answer before it can finish the opening.
    if (message.kind === "response") void this.#traffic.watch(exchange, this.#session.send(exchange));
    else this.#queue.push(exchange);
    this.#pump();
    this.#owesDrain ||= this.#isFull();
    return !this.#owesDrain;
  }

  readonly sendPiece = oversizeRefuser((refusal, kind) => {
    if (kind === "request") this.#receiver?.frame(refusal);
    else this.send(refusal);
  });

  pause(): void {
    this.#traffic.setPaused(true);
  }

  resume(): void {
    this.#traffic.setPaused(false);
  }

  finish(): void {
    this.#finishing = true;
    if (this.#unfinished.size === 0) void this.close();
  }

  close(hurry = false): Promise<void> {
    this.#closing ??= Promise.resolve().then(async () => {
      for (const exchange of this.#unfinished) exchange.abort();
      this.#traffic.cancelAll();
      const { login } = this.#traffic.client;
      await Promise.all([
        this.#session.end(hurry ? HURRIED_DELETE_WAIT_MS : DELETE_WAIT_MS),
        login && within(NEW_TOKEN_WAIT_MS, login.settled()),
      ]);
      this.#receiver?.end({ reason: "the connection to the server was closed", status: 0 });
    });
    return this.#closing;
  }

  #deliver(frame: Frame): void {
    if (this.#closing) return;
    const renewed = this.#justRenewed;
    this.#justRenewed = false;
    this.#receiver?.frame(renewed ? new Frame(frame.bytes, { ...frame.context, renewed }) : frame);
  }

  /** Closes the stream of each cancelled request. Returns true where that is all that the revision asks for. */
  #cancels(frame: Frame): boolean {
    const ids = cancelledIds(frame);
    for (const id of ids) this.#traffic.cancel(id);
    return ids.length > 0 && !this.#opening;
  }

  #pump(): void {
    while (!this.#holding) {
      const exchange = this.#queue.shift();
      const message = exchange?.frame.messages[0];
      if (!exchange || !message) return;
      const hold = exchange.aborted ? undefined : this.#dispatch(exchange, message);
      this.#holding = hold !== undefined;
      void hold?.then(() => {
        this.#holding = false;
        this.#pump();
      });
    }
  }

  /** Returns a promise if later messages must wait for it. */
  #dispatch(exchange: Exchange, message: Message): Promise<unknown> | undefined {
    if (message.kind !== "response" && statelessRevision(message.params)) {
      return void this.#traffic.watch(exchange, this.#stateless.send(exchange, message));
    }
    if (message.kind === "request" && message.method === "initialize") {
      this.#opening = message.params;
      exchange.onAnswer = (response, frame) => {
        this.#noteRevision(response);
        return frame;
      };
      void this.#traffic.watch(exchange, this.#newSession(exchange));
      return exchange.settled.promise;
    }
    if (message.kind === "notification" && message.method === INITIALIZED) return this.#sendInitialized(exchange);
    const send = () => void this.#traffic.watch(exchange, this.#session.send(exchange));
    if (!this.#session.lost) return send();
    return this.#renew(exchange.frame).then((failure) =>
      failure ? this.#traffic.watch(exchange, Promise.reject(failure)) : send(),
    );
  }

  #newSession(initialize: Exchange): Promise<void> {
    void this.#session.end(DELETE_WAIT_MS);
    this.#session = new HttpSession(this.#traffic);
    return this.#session.open(initialize, this.#sse);
  }

  #noteRevision({ result, error }: Response): void {
    if (isStatelessError(error)) this.#traffic.warn(ONLY_STATELESS);
    const revision = textOf(result?.protocolVersion);
    if (revision) this.#session.useRevision(revision);
  }

  async #sendInitialized(initialized: Exchange): Promise<void> {
    await within(INITIALIZED_WAIT_MS, this.#traffic.watch(initialized, this.#session.send(initialized)));
    if (!this.#finishing) await within(STREAM_WAIT_MS, this.#session.listen());
  }

  /** A host on stdio cannot be told to start over, so its `initialize` is sent again for it. Returns why that failed. */
  async #renew(like: Frame): Promise<Error | undefined> {
    if (!this.#opening) return undefined;
    const response = await this.#traffic.ask("initialize", this.#opening, like, RENEWAL_WAIT_MS, (own) =>
      this.#newSession(own),
    );
    if (response.error) {
      this.#session.lost = true;
      return new Error(`its session has expired, and no new one could be opened (${textOf(response.error.message)})`);
    }
    this.#noteRevision(response);
    this.#justRenewed = true;
    await this.#sendInitialized(
      this.#traffic.begin(new Frame(`{"jsonrpc":"2.0","method":"${INITIALIZED}"}`, originOf(like))),
    );
    return undefined;
  }

  #finished(exchange: Exchange): void {
    this.#unfinished.delete(exchange);
    this.#unfinishedBytes -= exchange.frame.bytes.length;
    if (this.#finishing) this.finish();
    if (!this.#owesDrain || this.#isFull()) return;
    this.#owesDrain = false;
    this.#receiver?.drain();
  }

  #isFull(): boolean {
    return this.#unfinished.size >= MAX_OPEN_POSTS || this.#unfinishedBytes >= MAX_OPEN_BYTES;
  }
}
