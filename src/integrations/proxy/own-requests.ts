import { type JsonObject, stringifyJson } from "../../core/json/json.ts";
import type { Call } from "../../core/sessions/episode.ts";
import { cancelFrame, errorFrame, Frame, type FrameContext } from "../../mcp/frame.ts";
import { INVALID_REQUEST, type Request, type RequestId } from "../../mcp/message.ts";
import { guarded } from "../../mcp/stderr.ts";
import type { LookupAnswer, SentLookup } from "../../runtime/adapter.ts";
import type { EntryTags } from "../../runtime/events.ts";
import { randomTag } from "../../util/tag.ts";
import { type Answer, finalResultOf } from "./answers.ts";
import type { Connection } from "./connection.ts";
import type { Trigger } from "./trigger.ts";

/** No host's id can be expected to start like this. */
const ID_PREFIX = `"stretto-${randomTag()}-`;
const ASKS_THE_USER = new Set(["elicitation/create", "sampling/createMessage"]);

export interface OwnRequest {
  method: string;
  params: JsonObject;
  tags?: EntryTags;
  /** Called at most once, and never before `send` has returned. Undefined stands for an answer that cannot be read. */
  onAnswer(answer: Answer | undefined): void;
  /** Only on a lookup. Called when the server has asked the user something for it, and was refused. */
  onInterruption?(): void;
}

/** The requests that the proxy makes of the server by itself. */
export class OwnRequests {
  readonly #open = new Map<RequestId, OwnRequest & { context: FrameContext }>();
  readonly #connection: Connection;
  #count = 0;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Also true of a request that was given up, whose late answer must not reach the host. */
  isOwn(id: RequestId | undefined): boolean {
    return id?.startsWith(ID_PREFIX) === true;
  }

  /** Whether it answers a lookup that a sibling has asked for. */
  answersSibling({ messages: [first] }: Frame): boolean {
    return first?.kind === "response" && this.#open.get(first.id)?.tags?.via !== undefined;
  }

  get anySent(): boolean {
    return this.#count > 0;
  }

  send(trigger: Trigger, request: OwnRequest): RequestId {
    const id = `${ID_PREFIX}${++this.#count}"`;
    const own: Request = { kind: "request", id, method: request.method, params: request.params };
    const traced = guarded("tracing a lookup", () => this.#connection.observer?.requesting(own, trigger.id));
    const _meta = traced ? { ...trigger.meta, ...traced } : trigger.meta;
    const params = stringifyJson(Object.keys(_meta).length > 0 ? { ...request.params, _meta } : request.params);
    const context = { own: true, ...trigger.origin };
    if (traced) context.traceHeaders = { ...context.traceHeaders, ...traced };
    const frame = new Frame(`{"jsonrpc":"2.0","id":${id},"method":"${request.method}","params":${params}}`, context);
    this.#open.set(id, { ...request, context });
    this.#connection.sendOwn("toServer", frame, request.tags);
    return id;
  }

  /** Calls a tool on account of the host's call. */
  lookUp(trigger: Trigger, call: Call, tags: EntryTags, onAnswer: (answer: LookupAnswer) => void): SentLookup {
    const id = this.send(trigger, {
      method: "tools/call",
      params: { name: call.tool, arguments: call.args },
      tags,
      onAnswer: (answer) =>
        onAnswer((answer && finalResultOf(answer)) ?? (answer?.frame.isSkimmed ? "too-large" : "unanswered")),
      onInterruption: () => onAnswer("needs-user"),
    });
    return { id, cancel: (reason) => this.cancel(id, reason) };
  }

  cancel(id: RequestId, reason: string): void {
    const request = this.#open.get(id);
    this.#open.delete(id);
    this.#connection.observer?.ended(id, "cancelled");
    if (request)
      this.#connection.sendOwn("toServer", cancelFrame(id, reason, request.context), {
        conversation: request.tags?.conversation,
      });
  }

  answer(id: RequestId, answer: Answer | undefined): void {
    const request = this.#open.get(id);
    this.#open.delete(id);
    request?.onAnswer(answer);
  }

  /** The user must not be asked something on account of a call that the agent never made. Returns true if it refused. */
  refuseIfForLookup(frame: Frame, request: Request, serverHasOtherWork: boolean): boolean {
    if (!ASKS_THE_USER.has(request.method) || frame.isBatch) return false;
    const { related } = frame.context;
    const lookups = [...this.#open].filter(([id, own]) => own.onInterruption && (related ?? id) === id);
    // Over stdio nothing ties a request to a call, but when only lookups are under way it can have no other cause.
    if (related === undefined ? lookups.length === 0 || serverHasOtherWork : !this.isOwn(related)) return false;
    const why = "This call is an automatic lookup, so nobody can be asked.";
    this.#connection.sendOwn("toServer", errorFrame(request.id, why, INVALID_REQUEST, { own: true }));
    for (const [id, lookup] of lookups) {
      this.cancel(id, "it needs the user");
      lookup.onInterruption?.();
    }
    return true;
  }
}
