import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { Frame } from "../frame.ts";
import { EVENT_STREAM_TYPE, JSON_TYPE } from "../http/body.ts";
import { singleLine } from "../lines.ts";
import type { RequestId } from "../message.ts";
import { eventOf, startStream, writeEvent } from "./event-stream.ts";

/** How long the choice between JSON and a stream is put off. Hosts give up on a response that has not begun. */
const UNDECIDED_MS = 5000;
/** What a resumable stream keeps of its earlier events. The newest is always kept. */
const MAX_REPLAY_BYTES = 2 ** 20;
const RETRY_MS = 1000;

interface ReplyOptions {
  headers?: OutgoingHttpHeaders;
  /** Makes the stream resumable: its events have the ids `NAME-0`, `NAME-1` and so on. */
  name?: string;
  /** Begins the stream with an id and no data, which clients before 2025-11-25 would try to parse. */
  primed?: boolean;
  /** Called when a connection ends. `complete` means that every answer was written to it. */
  onClose(complete: boolean): void;
}

export function sendJson(response: ServerResponse, status: number, headers: object | undefined, json: Buffer) {
  response.writeHead(status, { ...headers, "content-type": JSON_TYPE, "content-length": json.length }).end(json);
}

/** The response to one POST: plain JSON when the answer is all there is to say, and otherwise an event stream. */
export class Reply {
  readonly unanswered: Set<RequestId>;
  /** The size of the events that are kept for replay. */
  heldBytes = 0;
  readonly #options: ReplyOptions;
  readonly #accept: string;
  readonly #undecided: NodeJS.Timeout;
  #response: ServerResponse | undefined;
  #streaming = false;
  #events = 0;
  readonly #replay: Buffer[] = [];

  constructor(response: ServerResponse, ids: RequestId[], options: ReplyOptions) {
    this.unanswered = new Set(ids);
    this.#options = options;
    this.#accept = response.req.headers.accept ?? "*/*";
    this.#undecided = setTimeout(() => this.takesEvents && this.#stream(), UNDECIDED_MS);
    this.#attach(response);
  }

  get isConnected(): boolean {
    return this.#response !== undefined;
  }

  /** Whether the host has been given an event id, with which it can come back for the rest. */
  get isResumable(): boolean {
    return this.#events > 0;
  }

  /** Whether a message that is not an answer can reach the host this way. */
  get takesEvents(): boolean {
    const accepted = this.#accept.includes(EVENT_STREAM_TYPE) || this.#accept.includes("*/*");
    return this.isResumable || (this.isConnected && accepted);
  }

  /** Sends a frame that answers the given requests, or none. The last answer ends the response. */
  send(frame: Frame, answered: RequestId[] = [], status = 200): void {
    const bytes = singleLine(frame.bytes);
    for (const id of answered) this.unanswered.delete(id);
    const last = this.unanswered.size === 0;
    if (last && !this.#streaming && (status !== 200 || !this.#accept.startsWith(EVENT_STREAM_TYPE))) {
      const headers = status === 200 ? this.#options.headers : frame.context.headers;
      return void (this.#response && sendJson(this.#response, status, headers, bytes));
    }
    if (!this.isConnected && !this.isResumable) return;
    this.#stream();
    this.#emit((id) => eventOf(bytes, id));
    if (last) this.#response?.end();
  }

  /** Gives up on a request that the host has cancelled. */
  drop(id: RequestId): void {
    this.unanswered.delete(id);
    if (this.unanswered.size > 0 || !this.#response) return;
    if (!this.#streaming) startStream(this.#response);
    this.#response.end();
  }

  /** Goes on with the stream on a new connection, after the event with the given number. */
  resume(response: ServerResponse, after: number): void {
    const earlier = this.#response;
    this.#attach(response);
    earlier?.destroy();
    startStream(response);
    response.flushHeaders();
    const missed = Math.max(0, this.#events - 1 - after);
    for (const event of this.#replay.slice(Math.max(0, this.#replay.length - missed))) response.write(event);
    if (this.unanswered.size === 0) response.end();
  }

  #attach(response: ServerResponse): void {
    this.#response = response;
    response.on("close", () => {
      if (this.#response !== response) return;
      this.#response = undefined;
      clearTimeout(this.#undecided);
      this.#options.onClose(response.writableFinished);
    });
  }

  #stream(): void {
    if (!this.#response || this.#response.headersSent) return;
    this.#streaming = true;
    startStream(this.#response, this.#options.headers);
    if (this.#options.primed) this.#emit((id) => Buffer.from(`id: ${id}\nretry: ${RETRY_MS}\ndata: \n\n`));
    else this.#response.flushHeaders();
  }

  #emit(eventWithId: (id?: string) => Buffer): void {
    const { name } = this.#options;
    const event = eventWithId(name && `${name}-${this.#events++}`);
    if (this.#response) writeEvent(this.#response, event);
    if (!name) return;
    while (this.heldBytes > MAX_REPLAY_BYTES) this.heldBytes -= this.#replay.shift()?.length ?? 0;
    this.#replay.push(event);
    this.heldBytes += event.length;
  }
}
