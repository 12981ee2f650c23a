import { randomBytes } from "node:crypto";
import { type JsonObject, stringifyJson } from "../../core/json/json.ts";
import type { Call } from "../../core/sessions/episode.ts";
import { cancelFrame, Frame, type FrameContext } from "../../mcp/frame.ts";
import type { Request, RequestId } from "../../mcp/message.ts";
import {
  CLIENT_CAPABILITIES_KEY,
  CLIENT_INFO_KEY,
  PROTOCOL_VERSION_KEY,
  statelessRevision,
} from "../../mcp/revision.ts";
import type { LookupAnswer, SentLookup } from "../../runtime/adapter.ts";
import type { EntryTags } from "../../runtime/events.ts";
import { type Answer, finalResultOf } from "./answers.ts";
import type { Connection } from "./connection.ts";
import { exactParam } from "./exact.ts";

/** No host's id can be expected to start like this. */
const ID_PREFIX = `"stretto-${randomBytes(4).toString("hex")}-`;
const PROTOCOL_KEYS = /^(?:[\w.-]+\.)?(?:modelcontextprotocol|mcp)(?:\.[\w-]+)?\//;
/** These name one call of the host's, so they would be wrong on ours. */
const KEYS_OF_ONE_CALL = new Set(["progressToken", "claudecode/toolUseId", "callId"]);

/** The host's call on whose account we make a request. */
export interface Trigger {
  frame: Frame;
  request: Request;
}

export interface OwnRequest {
  method: string;
  params: JsonObject;
  tags?: EntryTags;
  /** Called at most once, and never before `send` has returned. Undefined stands for an answer that cannot be read. */
  onAnswer(answer: Answer | undefined): void;
  /** Called when the server has asked the user something for this request, and was refused. */
  onInterruption?(): void;
}

/** The requests that the proxy makes of the server by itself. */
export class OwnRequests {
  readonly #connection: Connection;
  readonly #open = new Map<RequestId, OwnRequest & { context: FrameContext }>();
  #count = 0;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Also true of a request that was given up, whose late answer must not reach the host. */
  isOwn(id: RequestId | undefined): boolean {
    return id?.startsWith(ID_PREFIX) === true;
  }

  get anySent(): boolean {
    return this.#count > 0;
  }

  get open(): ReadonlyMap<RequestId, OwnRequest> {
    return this.#open;
  }

  send(trigger: Trigger, request: OwnRequest): RequestId {
    const id = `${ID_PREFIX}${++this.#count}"`;
    const _meta = metaOf(trigger);
    const params = stringifyJson(_meta ? { ...request.params, _meta } : request.params);
    const context = { own: true, credential: trigger.frame.context.credential };
    const frame = new Frame(`{"jsonrpc":"2.0","id":${id},"method":"${request.method}","params":${params}}`, context);
    this.#open.set(id, { ...request, context });
    this.#toServer(frame, request.tags);
    return id;
  }

  /** Calls a tool on account of the host's call. `conversation` is that call's label in the log. */
  lookUp(
    trigger: Trigger,
    conversation: string | undefined,
    call: Call,
    onAnswer: (answer: LookupAnswer) => void,
  ): SentLookup {
    const id = this.send(trigger, {
      method: "tools/call",
      params: { name: call.tool, arguments: call.args },
      tags: { conversation, for: trigger.request.id },
      onAnswer: (answer) =>
        onAnswer((answer && finalResultOf(answer)) ?? (answer?.frame.isSkimmed ? "too-large" : "unanswered")),
      onInterruption: () => {
        this.cancel(id, "it needs the user");
        onAnswer("needs-user");
      },
    });
    return { id, cancel: (reason) => this.cancel(id, reason) };
  }

  cancel(id: RequestId, reason: string): void {
    const request = this.#open.get(id);
    this.#open.delete(id);
    if (request) this.#toServer(cancelFrame(id, reason, request.context), { conversation: request.tags?.conversation });
  }

  answer(id: RequestId, answer: Answer | undefined): void {
    const request = this.#open.get(id);
    this.#open.delete(id);
    request?.onAnswer(answer);
  }

  #toServer(frame: Frame, tags: EntryTags | undefined): void {
    this.#connection.relay.toServer(frame);
    this.#connection.record("proxy", frame, tags);
  }
}

/**
 * The trigger's vendor and trace keys, by which a server may scope its state. A stateless request also names the
 * revision, and declares no capabilities, so that the server can ask nothing of the user and start no task.
 */
function metaOf({ frame, request }: Trigger): JsonObject | undefined {
  if (request.params._meta === undefined) return undefined;
  const meta = Object.entries(exactParam(frame, request, "_meta"));
  const copied = meta.filter(
    ([key]) =>
      key === PROTOCOL_VERSION_KEY ||
      key === CLIENT_INFO_KEY ||
      !(PROTOCOL_KEYS.test(key) || KEYS_OF_ONE_CALL.has(key)),
  );
  if (statelessRevision(request.params)) copied.push([CLIENT_CAPABILITIES_KEY, {}]);
  return copied.length > 0 ? Object.fromEntries(copied) : undefined;
}
