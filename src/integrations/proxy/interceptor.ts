import { plainName, serverOf } from "../../core/flows/servers.ts";
import type { Delivered } from "../../core/predict/offer.ts";
import { DEFAULT_BUDGET } from "../../core/sessions/budget.ts";
import { withoutHostArguments } from "../../core/sessions/mcp.ts";
import type { Host } from "../../hosts/host.ts";
import { hostOfCall } from "../../hosts/known.ts";
import { cancelledId, type Frame, type Origin } from "../../mcp/frame.ts";
import { fieldsOf, INITIALIZED, type Message, type Request, type RequestId, textOf } from "../../mcp/message.ts";
import type { OversizedMessage } from "../../mcp/oversized.ts";
import { promptAnswer } from "../../mcp/prompt.ts";
import { CLIENT_INFO_KEY } from "../../mcp/revision.ts";
import type { Side } from "../../mcp/side.ts";
import { guarded } from "../../mcp/stderr.ts";
import type { PolicySource } from "../../runtime/active-flow.ts";
import type { OpenCall, Restrictions } from "../../runtime/adapter.ts";
import { blockOf } from "../../runtime/block.ts";
import type { Conversation } from "../../runtime/conversation.ts";
import type { ServerLoad } from "../../runtime/pacing/server-load.ts";
import { Runner } from "../../runtime/runner.ts";
import { RecentMap } from "../../util/recent-map.ts";
import { type Answer, endedTask, exactParam, finalResultOf, startedTask, wasCutOff } from "./answers.ts";
import type { Connection, Prompt } from "./connection.ts";
import { Deliverer } from "./deliverer.ts";
import { LiveTools } from "./live-tools.ts";
import { OwnRequests } from "./own-requests.ts";
import type { PlugIn } from "./plug-in.ts";
import type { CallSource, SiblingCalls, SiblingHooks } from "./sibling-calls.ts";
import { isStateless, type Trigger, triggerOf } from "./trigger.ts";
import { type PostWrite, WriteTeller } from "./write-teller.ts";

const MAX_CREDENTIALS = 64;
const MAX_FOLLOWED_REQUESTS = 4096;

export interface InterceptorParts {
  policy: PolicySource;
  load: ServerLoad;
  /** Whether a policy file may start serving at any time. */
  followsFile: boolean;
  plugIn?: PlugIn;
  restrictionsOf?(host: Host, agent: string | undefined): Restrictions | undefined;
  postWrite: PostWrite;
  /** Undefined until a policy has a use for siblings. */
  openSiblings?(connection: Connection, hooks: SiblingHooks): SiblingCalls | undefined;
}

/** One of the host's open requests. */
interface Awaited {
  /** Returns true to keep the answer from the host. Undefined stands for an answer that cannot be used. */
  take(answer: Answer | undefined, isSent: boolean): unknown;
  /** The host no longer wants an answer. May return what to call should the server give one all the same. */
  cancelled?(): (() => void) | undefined;
  isListing?: boolean;
  /** On a call that the runner has not been told of: tells it, and gives what to await instead. */
  follow?(): Awaited;
}

/** The proxy's adapter to the runner: it turns a session's MCP messages into calls, results and tool lists. */
export class Interceptor {
  readonly server: Side;
  readonly #connection: Connection;
  readonly #parts: InterceptorParts;
  readonly #requests: OwnRequests;
  readonly #runner: Runner;
  readonly #deliverer: Deliverer;
  readonly #tools = new RecentMap<string | undefined, LiveTools>(MAX_CREDENTIALS);
  readonly #awaited = new Map<RequestId, Awaited>();
  readonly #writes: WriteTeller;
  readonly #siblingHooks: SiblingHooks;
  #siblings: SiblingCalls | undefined;
  #isClosed = false;
  #client: string | undefined;
  #initializing = false;
  /** Whether the server has ever answered with a task, and so may be at work when no request is open. */
  #usesTasks = false;

  constructor(connection: Connection, server: Side, parts: InterceptorParts) {
    const { policy, load, followsFile, plugIn } = parts;
    this.#connection = connection;
    this.#parts = parts;
    this.#requests = new OwnRequests(connection);
    this.#runner = new Runner(policy, connection.sink, load, plugIn?.ranker);
    this.#writes = new WriteTeller(connection, policy, parts.postWrite);
    this.#siblingHooks = {
      policy,
      runner: this.#runner,
      openFor: (trigger, source) =>
        this.#openFor(trigger, { ...source, host: this.#hostOf(trigger.meta) ?? source.host }),
    };
    this.#deliverer = new Deliverer(connection, policy, followsFile);
    this.server =
      plugIn?.gate?.(server, {
        id: connection.id,
        conversationOf: (frame, call) => connection.conversationOf(frame, call),
        toolOf: (frame, name) => this.#toolsOf(frame.context).get(name),
        toolsKnown: (frame, request) => {
          const trigger = triggerOf(frame, request);
          return this.#mayAsk(trigger) ? this.#toolsOf(frame.context).fetch(trigger) : undefined;
        },
      }) ?? server;
  }

  /** Whether the next message may have to be held, changed or kept from the host. */
  get alters(): boolean {
    const { policy, followsFile, plugIn } = this.#parts;
    if (plugIn?.gate || policy.current.serve || this.#requests.anySent) return true;
    if (!followsFile) return false;
    for (const open of this.#awaited.values()) if (open.isListing) return true;
    return policy.loading !== undefined;
  }

  fromHost(frame: Frame): void {
    for (const message of frame.messages) {
      if (message.kind === "request") this.#asked(frame, message);
      else if (message.kind === "notification") {
        if (message.method === INITIALIZED) {
          this.#initializing = false;
          this.#meetSiblings();
        }
        this.#cancelled(cancelledId(frame, message));
      }
    }
  }

  /** `text` is what the person wrote, which the conversation has heard. */
  prompted({ frame, request, hook, answer }: Prompt, text: string): void {
    const host = hook?.host ?? this.#hostOf(request.params._meta);
    const budget = host?.budget ?? DEFAULT_BUDGET;
    const open = this.#openForHost(frame, request, host);
    const block = (lookups: Delivered[]) => blockOf(open.siblings ? asHostNames(lookups, host) : lookups);
    this.#runner.prompted({
      ...open,
      text,
      budget: hook ? { ...budget, message: hook.size } : budget,
      waitMs: hook?.waitMs,
      send: (lookups) => answer(promptAnswer(request, lookups.length > 0 ? block(lookups) : undefined)),
    });
  }

  /** Returns true to take the frame over. */
  fromServer(frame: Frame, isSent: boolean): boolean {
    if (frame.context.renewed) this.#toolsChanged();
    const left = frame.messages.filter((message) => !this.#take(frame, message, isSent));
    if (left.length === frame.messages.length) return false;
    // A server may batch its answers to the host with those to us.
    if (left.length > 0) this.#connection.relay.toHost(frame.batchOf(left));
    return true;
  }

  unread(from: "host" | "server", id: RequestId | undefined): void {
    if (from === "host") {
      const ended = this.#runner.unreadRequest();
      if (id === undefined) ended();
      else this.#await(id, { take: ended });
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

  answersSibling(frame: Frame): boolean {
    return this.#siblings !== undefined && this.#requests.answersSibling(frame);
  }

  /** Whatever is held must be sent now. */
  release(): void {
    this.#runner.release();
  }

  close(): void {
    this.#isClosed = true;
    this.#siblings?.close();
    this.#writes.close();
  }

  /** The server has started, so siblings may ask it for lookups. `trigger` is a request for its tools. */
  #meetSiblings(trigger?: Trigger, conversation?: Conversation): void {
    if (this.#isClosed) return;
    const { openSiblings, policy } = this.#parts;
    this.#siblings ??= openSiblings?.(this.#connection, this.#siblingHooks);
    if (trigger) this.#siblings?.used(trigger, conversation);
    if (this.#siblings) return;
    void policy.loading?.then(() =>
      guarded("finding the host's other proxies", () => this.#meetSiblings(trigger, conversation)),
    );
  }

  #asked(frame: Frame, request: Request): void {
    const { shared } = this.#connection;
    if (request.method === "tools/call") this.#called(frame, request);
    else if (request.method === "initialize") {
      this.#initializing = !shared;
      if (!shared) this.#client = textOf(fieldsOf(request.params.clientInfo).name);
    } else if (request.method === "tools/list") {
      this.#meetSiblings(triggerOf(frame, request));
      const tools = this.#toolsOf(frame.context);
      const addPage = tools.hostAsks(request);
      const take: Awaited["take"] = (answer, isSent) => {
        if (!answer) return false;
        addPage(answer);
        this.#runner.checkTools(tools);
        return !isSent && this.#deliverer.listed(answer);
      };
      this.#await(request.id, { take, isListing: true });
    } else if (request.method === "tasks/result") {
      this.#await(request.id, { take: () => this.#runner.writes.taskEnded(request.params.taskId) });
    }
  }

  #hostOf(given: unknown): Host | undefined {
    const meta = fieldsOf(given);
    return hostOfCall(textOf(fieldsOf(meta[CLIENT_INFO_KEY]).name) ?? this.#client, meta);
  }

  #openForHost(frame: Frame, request: Request, host: Host | undefined): Omit<OpenCall, "call"> {
    const trigger = triggerOf(frame, request);
    const conversation = this.#connection.conversationOf(frame, request);
    this.#meetSiblings(request.method === "tools/call" ? trigger : undefined, conversation);
    return this.#openFor(trigger, { conversation, host });
  }

  #openFor(trigger: Trigger, source: CallSource): Omit<OpenCall, "call"> {
    const { conversation, host, via, agent = this.#connection.agentOf(conversation) } = source;
    const tools = this.#toolsOf(trigger.origin);
    const tags = { conversation: conversation.label, ...(via === undefined ? { for: trigger.id } : { via }) };
    if (this.#runner.hasFlows) this.#followOpenCalls();
    return {
      id: trigger.id,
      conversation,
      server: {
        tools,
        ready: this.#mayAsk(trigger),
        fetchTools: () => tools.fetch(trigger),
        callTool: (call, onAnswer) => this.#requests.lookUp(trigger, call, tags, onAnswer),
      },
      restrictions: () => host && this.#parts.restrictionsOf?.(host, agent),
      siblings: via === undefined ? this.#siblings?.of(trigger, { conversation, host, agent }) : undefined,
    };
  }

  #called(frame: Frame, request: Request): void {
    // Finding its conversation also looks for a new policy.
    const conversation = this.#connection.conversationOf(frame, request);
    const isWatched = this.#runner.hasFlows || this.#parts.plugIn;
    this.#await(request.id, isWatched ? this.#follow(frame, request, true) : this.#followLater(frame, request));
    const isRead = this.#runner.isRead(textOf(request.params.name) ?? "", this.#toolsOf(frame.context));
    if (!isRead) this.#writes.began(request.id, conversation);
  }

  /** While nothing looks at calls, the runner need hear of one only if it may be a write that is under way when a flow comes. */
  #followLater(frame: Frame, request: Request): Awaited {
    const follow = () => this.#follow(frame, request, false);
    const take: Awaited["take"] = (answer, isSent) =>
      (!answer || wasCutOff(answer) || startedTask(answer) !== undefined) && follow().take(answer, isSent);
    return { follow, take, cancelled: () => follow().cancelled?.() };
  }

  #followOpenCalls(): void {
    for (const [id, awaited] of this.#awaited) {
      const { follow } = awaited;
      if (!follow) continue;
      awaited.follow = undefined;
      this.#awaited.set(id, follow());
    }
  }

  /** Tells the runner of a call. Its arguments and its result are parsed only if lookups `mayFollow`. */
  #follow(frame: Frame, request: Request, mayFollow: boolean): Awaited {
    const tool = textOf(request.params.name) ?? "";
    const host = this.#hostOf(request.params._meta);
    const opened = this.#openForHost(frame, request, host);
    const given = mayFollow ? exactParam(frame, request, "arguments") : {};
    const open: OpenCall = {
      ...opened,
      call: {
        tool: (opened.siblings && this.#siblings?.ownName(tool)) ?? tool,
        args: withoutHostArguments(given, opened.server.tools.get(tool)),
      },
    };
    const pending = this.#runner.called(open);
    const take: Awaited["take"] = (answer, isSent) => {
      const task = answer && startedTask(answer);
      this.#usesTasks ||= task !== undefined;
      if (pending.isWrite && (task !== undefined || !answer || wasCutOff(answer))) return pending.lost(task);
      const result = answer && mayFollow ? finalResultOf(answer) : undefined;
      if (answer && result) {
        const carrier = this.#deliverer.carrierOf(open, host?.budget ?? DEFAULT_BUDGET, answer, result, isSent);
        const { send } = carrier;
        if (send && open.siblings) carrier.send = (lookups, space) => send(asHostNames(lookups, host), space);
        return pending.returned(carrier);
      }
      return pending.ended(answer?.frame.isSkimmed ? "result-too-large" : undefined);
    };
    return { take, cancelled: () => pending.lost() };
  }

  #await(id: RequestId, awaited: Awaited): void {
    // Under one id twice, the answers could be taken for each other's, so neither is used.
    const twice = this.#awaited.has(id);
    if (twice) this.#answer(id, undefined);
    this.#awaited.set(id, twice ? { ...awaited, take: () => awaited.take(undefined, true) } : awaited);
    if (this.#awaited.size <= MAX_FOLLOWED_REQUESTS) return;
    const [oldest = id] = this.#awaited.keys();
    this.#answer(oldest, undefined);
  }

  #answer(id: RequestId, answer: Answer | undefined, isSent = true): boolean {
    const awaited = this.#awaited.get(id);
    this.#awaited.delete(id);
    this.#writes.ended(id);
    return awaited?.take(answer, isSent) === true;
  }

  #cancelled(id: RequestId | undefined): void {
    if (id === undefined) return;
    const awaited = this.#awaited.get(id);
    this.#awaited.delete(id);
    this.#writes.ended(id);
    const onLateAnswer = awaited?.cancelled?.();
    if (onLateAnswer) this.#await(id, { take: onLateAnswer });
    this.#runner.cancel(id);
  }

  #take(frame: Frame, message: Message, isSent: boolean): boolean {
    this.#runner.writes.taskEnded(endedTask(message));
    if (message.kind === "request") {
      return this.#requests.refuseIfForLookup(frame, message, this.#usesTasks || this.#hostAwaitsServer());
    }
    if (message.kind === "notification") {
      if (message.method === "notifications/tools/list_changed") this.#toolsChanged();
      return false;
    }
    const answer = { frame, response: message };
    if (!this.#requests.isOwn(message.id)) return this.#answer(message.id, answer, isSent);
    guarded("reading the answer to a lookup", () => this.#requests.answer(message.id, answer));
    return true;
  }

  #hostAwaitsServer(): boolean {
    return this.#connection.relay.awaited.some((id) => !this.#runner.holds(id));
  }

  #mayAsk(trigger: Trigger): boolean {
    return !this.#initializing || isStateless(trigger);
  }

  #toolsChanged(): void {
    for (const tools of this.#tools.values()) tools.changed();
  }

  #toolsOf({ credential }: Origin): LiveTools {
    const tools = this.#tools.get(credential) ?? new LiveTools(this.#requests);
    this.#tools.set(credential, tools);
    return tools;
  }
}

/** The lookups, with each of a sibling's under the name by which the model knows that tool. */
function asHostNames(lookups: Delivered[], host: Host | undefined): Delivered[] {
  return lookups.map(({ offer, result }) => {
    const server = serverOf(offer.tool);
    const tool = (server && host?.toolName?.(server, plainName(offer.tool))) || offer.tool;
    return { offer: { ...offer, tool }, result };
  });
}
