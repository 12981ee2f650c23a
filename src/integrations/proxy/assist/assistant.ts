import { withoutHostArguments } from "../../../core/sessions/mcp.ts";
import { cancelledId, errorFrame, type Frame } from "../../../mcp/frame.ts";
import {
  fieldsOf,
  INITIALIZED,
  INVALID_REQUEST,
  type Message,
  type Request,
  type RequestId,
  textOf,
} from "../../../mcp/message.ts";
import type { OversizedMessage } from "../../../mcp/oversized.ts";
import { CLIENT_INFO_KEY, statelessRevision } from "../../../mcp/revision.ts";
import type { Side } from "../../../mcp/side.ts";
import { RecentMap } from "../../../util/recent-map.ts";
import type { Gate } from "../extensions.ts";
import type { Serving } from "../serving/serving.ts";
import { isToolCall, type ProxySession } from "../session.ts";
import { guarded } from "../stderr.ts";
import { exactParam } from "./exact.ts";
import { LiveTools } from "./live-tools.ts";
import { type CallFollower, finalResultOf, type OpenCall } from "./open-call.ts";
import { type Answer, OwnRequests } from "./own-requests.ts";

const MAX_CREDENTIALS = 64;
const MAX_FOLLOWED_REQUESTS = 4096;
const ASKS_THE_USER = new Set(["elicitation/create", "sampling/createMessage"]);

export interface AssistantParts {
  gate?: Gate;
  serve?(session: ProxySession, requests: OwnRequests): Serving;
  /** True when the flow only decides and logs. */
  shadow?: boolean;
  /** Whether an arbiter or the judge is at work. Nothing else reads `Conversation.calls`. */
  usesOracle: boolean;
}

/** Takes an answer to one of the host's requests. Returns true to keep it from the host. */
type AnswerTaker = (answer: Answer | undefined) => boolean;

/** Follows the meaning of a session's traffic, for the flags that act on it: the handshake, the tools and the calls. */
export class Assistant {
  readonly server: Side;
  readonly alters: boolean;
  readonly #session: ProxySession;
  readonly #usesOracle: boolean;
  readonly #requests: OwnRequests;
  readonly #serving: Serving | undefined;
  readonly #tools = new RecentMap<string | undefined, LiveTools>(MAX_CREDENTIALS);
  readonly #awaited = new Map<RequestId, { take: AnswerTaker; follower?: CallFollower }>();
  #client: string | undefined;
  #initializing = false;

  constructor(session: ProxySession, server: Side, { gate, serve, shadow, usesOracle }: AssistantParts) {
    this.#session = session;
    this.#usesOracle = usesOracle;
    this.#requests = new OwnRequests(session);
    this.#serving = serve?.(session, this.#requests);
    this.alters = gate !== undefined || !shadow;
    this.server =
      gate?.(server, {
        id: session.id,
        conversationOf: (frame, call) => session.conversations.of(frame, call),
        toolOf: (frame, name) => this.#toolsOf(frame).get(name),
        toolsKnown: (frame, request) =>
          this.#mayAsk(request) ? this.#toolsOf(frame).fetch({ frame, request }) : undefined,
      }) ?? server;
  }

  fromHost(frame: Frame): void {
    for (const message of frame.messages) {
      if (isToolCall(message)) this.#called(frame, message);
      else if (message.kind === "request") this.#asked(frame, message);
      else if (message.kind === "notification") {
        if (message.method === INITIALIZED) this.#initializing = false;
        this.#cancelled(cancelledId(frame, message));
      }
    }
  }

  fromServer(frame: Frame): boolean {
    if (frame.context.renewed) this.#toolsChanged();
    const left = frame.messages.filter((message) => !this.#take(frame, message));
    if (left.length === frame.messages.length) return false;
    // A server may batch its answers to the host with those to us.
    if (left.length > 0) this.#session.relay.toHost(frame.batchOf(left));
    return true;
  }

  unread(from: "host" | "server", id: RequestId | undefined): void {
    if (from === "host") {
      const ended = this.#serving?.unreadRequest();
      if (id === undefined) ended?.();
      else if (ended) this.#onAnyAnswer(id, ended);
    } else if (id !== undefined) {
      if (this.#requests.isOwn(id)) this.#requests.answer(id, undefined);
      else this.#answer(id, undefined);
    }
  }

  isOwn(message: OversizedMessage): boolean {
    if (!message.isResponse) return false;
    if (message.leadingId !== undefined) return this.#requests.isOwn(message.leadingId);
    return this.#requests.anySent && !this.#hostAwaitsServer();
  }

  /** Whatever is held must be sent now. */
  release(): void {
    this.#serving?.release();
  }

  async close(): Promise<void> {
    await this.#serving?.close();
  }

  #asked(frame: Frame, request: Request): void {
    if (request.method === "initialize") {
      this.#initializing = !this.#session.shared;
      if (!this.#session.shared) this.#client = textOf(fieldsOf(request.params.clientInfo).name);
    } else if (request.method === "tools/list") {
      const addPage = this.#toolsOf(frame).hostAsks(request);
      this.#await(request.id, (answer) => {
        if (!answer) return false;
        addPage(answer);
        return this.#serving?.listed(answer, this.#toolsOf(frame)) === true;
      });
    } else if (request.method === "tasks/result") {
      this.#onAnyAnswer(request.id, () => this.#serving?.writes.taskEnded(request.params.taskId));
    }
  }

  #called(frame: Frame, request: Request): void {
    const tools = this.#toolsOf(frame);
    const tool = textOf(request.params.name) ?? "";
    const args = exactParam(frame, request, "arguments");
    const open: OpenCall = {
      frame,
      request,
      call: { tool, args: withoutHostArguments(args, tools.get(tool)) },
      conversation: this.#session.conversations.of(frame, request),
      tools,
      client: textOf(fieldsOf(fieldsOf(request.params._meta)[CLIENT_INFO_KEY]).name) ?? this.#client,
      mayAsk: this.#mayAsk(request),
      sentMs: performance.now(),
    };
    const follower = this.#serving?.called(open);
    const take: AnswerTaker = (answer) => {
      const result = answer && finalResultOf(answer);
      if (result && this.#usesOracle && !answer.frame.context.own) open.conversation.noteCall(open.call, result);
      return follower?.answered(answer, result) === true;
    };
    this.#await(request.id, take, follower);
  }

  #await(id: RequestId, take: AnswerTaker, follower?: CallFollower): void {
    // Under one id twice, the answers could be taken for each other's, so neither is used.
    const twice = this.#awaited.has(id);
    if (twice) this.#answer(id, undefined);
    this.#awaited.set(id, { take: twice ? () => take(undefined) : take, follower });
    const [oldest] = this.#awaited.keys();
    if (oldest !== undefined && this.#awaited.size > MAX_FOLLOWED_REQUESTS) this.#answer(oldest, undefined);
  }

  #onAnyAnswer(id: RequestId, listener: () => void): void {
    this.#await(id, () => {
      listener();
      return false;
    });
  }

  #answer(id: RequestId, answer: Answer | undefined): boolean {
    const awaited = this.#awaited.get(id);
    this.#awaited.delete(id);
    return awaited?.take(answer) === true;
  }

  #cancelled(id: RequestId | undefined): void {
    if (id === undefined) return;
    const onLateAnswer = this.#awaited.get(id)?.follower?.cancelled();
    this.#awaited.delete(id);
    if (onLateAnswer) this.#onAnyAnswer(id, onLateAnswer);
    this.#serving?.cancelHeld(id);
  }

  #take(frame: Frame, message: Message): boolean {
    this.#serving?.writes.noteTaskStatus(message);
    if (message.kind === "request") return this.#refusesForLookup(frame, message);
    if (message.kind === "notification") {
      if (message.method === "notifications/tools/list_changed") this.#toolsChanged();
      return false;
    }
    const answer = { frame, response: message };
    if (!this.#requests.isOwn(message.id)) return this.#answer(message.id, answer);
    guarded("reading the answer to a lookup", () => this.#requests.answer(message.id, answer));
    return true;
  }

  /** The user must not be asked something on account of a call that the agent never made. */
  #refusesForLookup(frame: Frame, request: Request): boolean {
    if (!ASKS_THE_USER.has(request.method) || frame.isBatch) return false;
    const { related } = frame.context;
    const lookups = [...this.#requests.open].filter(
      ([id, { method }]) => method === "tools/call" && (related ?? id) === id,
    );
    // Over stdio nothing ties a request to a call, but when only lookups are under way it can have no other cause.
    const onlyLookups = lookups.length > 0 && !this.#serving?.usesTasks && !this.#hostAwaitsServer();
    const sure = related === undefined ? onlyLookups : this.#requests.isOwn(related);
    if (!sure) return false;
    const context = { own: true, credential: frame.context.credential };
    const refusal = errorFrame(
      request.id,
      "This call is an automatic lookup, so nobody can be asked.",
      INVALID_REQUEST,
      context,
    );
    this.#session.relay.toServer(refusal);
    this.#session.record("proxy", refusal);
    for (const [, lookup] of lookups) lookup.onInterruption?.();
    return true;
  }

  #hostAwaitsServer(): boolean {
    return this.#session.relay.awaited.some((id) => !this.#serving?.holds(id));
  }

  #mayAsk(request: Request): boolean {
    return !this.#initializing || statelessRevision(request.params) !== undefined;
  }

  #toolsChanged(): void {
    for (const tools of this.#tools.values()) tools.changed();
  }

  #toolsOf({ context: { credential } }: Frame): LiveTools {
    const tools = this.#tools.get(credential) ?? new LiveTools(this.#requests);
    this.#tools.set(credential, tools);
    return tools;
  }
}
