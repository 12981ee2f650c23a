import { MESSAGE_SITE } from "../core/flows/message-site.ts";
import type { Call, ToolResult } from "../core/sessions/episode.ts";
import { readVoucher } from "../core/sessions/tool.ts";
import type { PolicySource } from "./active-flow.ts";
import type { Carrier, OpenCall, OpenPrompt, Ranker, ToolList } from "./adapter.ts";
import type { Conversation } from "./conversation.ts";
import type { Sink } from "./events.ts";
import type { ServerLoad } from "./pacing/server-load.ts";
import { deadlineMsOf } from "./policy.ts";
import { Runs } from "./runs.ts";
import type { CallElsewhere, Siblings } from "./siblings.ts";
import type { Tracker } from "./tracker.ts";
import { type Write, Writes } from "./writes.ts";

/** However slow the agent's call was, lookups get this share of the deadline. */
const LEAST_DEADLINE_SHARE = 1 / 8;

/** How the adapter tells the runner what became of one of the agent's calls. It calls one of the methods, once. */
export interface PendingCall {
  readonly isWrite: boolean;
  /** Returns true if the runner will call `carrier.send`, and false if the adapter is to send the result itself. */
  returned(carrier: Carrier): boolean;
  /** It was answered with nothing that lookups could follow. */
  ended(why?: "result-too-large"): void;
  /** It was cancelled or cut off, or goes on as a task. For a write, gives what to call if its end is seen after all. */
  lost(task?: string): (() => void) | undefined;
}

/** Makes the lookups for the conversations on one connection to a server. It knows no transport. */
export class Runner {
  readonly writes = new Writes();
  readonly #policy: PolicySource;
  readonly #sink: Sink;
  readonly #trackers = new WeakMap<Conversation, Tracker>();
  readonly #runs: Runs;
  #gaps = 0;

  constructor(policy: PolicySource, sink: Sink, load: ServerLoad, ranker?: Ranker) {
    this.#policy = policy;
    this.#sink = sink;
    this.#runs = new Runs(policy, sink, load, this.writes, ranker);
  }

  /** False while no flow would look at a call, so that the adapter may skip reading its arguments and its result. */
  get hasFlows(): boolean {
    const { loading, current } = this.#policy;
    return (loading ?? current.serve ?? current.shadow) !== undefined;
  }

  called(open: OpenCall): PendingCall {
    const { id, call } = open;
    const sentMs = performance.now();
    this.writes.expire();
    const tracker = this.#trackerOf(open);
    tracker.follow(this.#policy.current);
    tracker.called(call, this.#gaps);
    const mayWrite = !this.isRead(call.tool, open.server.tools);
    // Siblings must hear of a write before the answers that it cuts short.
    open.siblings?.called(call, mayWrite);
    const write = this.#beginIfWrite(open, tracker);
    this.#sink.emit({ type: "sent", id, call });
    const answered = this.#runs.onCall(open, tracker, mayWrite);
    const abandon = abandoner(tracker, call, open.siblings);
    return {
      isWrite: write !== undefined,
      returned: (carrier) => {
        answered(carrier.isOwn ? undefined : carrier.result);
        if (write) this.writes.end(write);
        if (!carrier.isOwn) this.#sink.emit({ type: "result", of: open, result: carrier.result, isWrite: !!write });
        const deadlineMs = deadlineMsOf(this.#policy.current);
        // Some hosts give up on a call after a few seconds.
        const leftMs = Math.max(LEAST_DEADLINE_SHARE * deadlineMs, 2 * deadlineMs - (performance.now() - sentMs));
        open.siblings?.returned(carrier.result);
        const isHeld = this.#runs.onResult(open, tracker, carrier, leftMs);
        if (!isHeld) open.siblings?.ended();
        return isHeld;
      },
      ended: (why) => {
        answered();
        if (write) this.writes.end(write);
        abandon();
        if (why) this.#runs.onTooLarge(open, tracker);
      },
      lost: (task) => {
        answered();
        return write ? this.writes.detach(write, abandon, task === undefined ? "cut-off" : { task }) : void abandon();
      },
    };
  }

  /** Makes the lookups on a message, and sends it on. */
  prompted(prompt: OpenPrompt): void {
    const { text, budget, waitMs, send, ...rest } = prompt;
    const open: OpenCall = { ...rest, call: { tool: MESSAGE_SITE, args: {} } };
    this.writes.expire();
    this.#runs.onMessage(open, this.#trackerOf(open), prompt);
  }

  /** The agent has made this call of a sibling. Without a call, a sibling is answering the message that was heard last. */
  calledElsewhere(open: Omit<OpenCall, "call">, call: Call | undefined, isWrite: boolean): CallElsewhere {
    const tracker = this.#trackerOf(open);
    tracker.follow(this.#policy.current);
    if (call) {
      open.conversation.called();
      this.#runs.onSiblingCall(tracker, call, isWrite);
    }
    const carrying = { ...open, call: { tool: "", args: {} } };
    return {
      asked: (ask) => {
        this.writes.expire();
        this.#runs.onAsk(carrying, tracker, ask);
      },
      cancel: () => this.cancel(open.id),
      ...tracker.elsewhere(call, isWrite),
    };
  }

  /** The agent has begun a write on a server that no flow here spans. Returns what to call at its end. */
  wroteOutside(conversation: Conversation, call: Call): (() => void) | undefined {
    const tracker = this.#trackers.get(conversation);
    if (!tracker) return undefined;
    this.#runs.onSiblingCall(tracker, call, true);
    const { ended } = tracker.elsewhere(call, true);
    return () => ended();
  }

  /** The model was shown this result before the conversation reached us. */
  recall(conversation: Conversation, tools: ToolList, call: Call, result: ToolResult): void {
    const tracker = this.#trackerOf({ conversation, server: { tools } });
    const give = () => {
      tracker.follow(this.#policy.current);
      tracker.given(call, result);
    };
    if (this.#policy.loading) void this.#policy.loading.then(give).catch(() => {});
    else give();
  }

  isRead(tool: string, tools: ToolList): boolean {
    const { serve, shadow } = this.#policy.current;
    return (serve ?? shadow)?.isRead(tool, tools.get(tool)) ?? readVoucher(tools.get(tool), false) !== undefined;
  }

  checkTools(tools: ToolList): void {
    this.#runs.checkTools(tools);
  }

  /** A request passed unread, and may be a write. Returns what to call when it is answered. */
  unreadRequest(): () => void {
    this.#gaps++;
    return this.writes.detach(this.#beginWrite(undefined), () => {}, "unread");
  }

  /** Whether the result of this call is waiting for lookups. */
  holds(id: string): boolean {
    return this.#runs.holds(id);
  }

  /** The agent no longer wants the result of this call. */
  cancel(id: string): void {
    this.#runs.cancel(id);
  }

  /** Sends every result that is held, and holds none from now on. */
  release(): void {
    this.#runs.release();
  }

  #trackerOf(open: Pick<OpenCall, "conversation" | "siblings"> & { server: { tools: ToolList } }): Tracker {
    const { conversation, server, siblings } = open;
    const tracker = this.#trackers.get(conversation) ?? this.#runs.newTracker(conversation, server.tools);
    if (!conversation.isAnonymous) this.#trackers.set(conversation, tracker);
    if (siblings) tracker.siblings = siblings;
    return tracker;
  }

  #beginIfWrite({ call, server: { tools } }: OpenCall, owner: Tracker): Write | undefined {
    const provesRead = () => this.isRead(call.tool, tools);
    if (tools.known || tools.get(call.tool)) return provesRead() ? undefined : this.#beginWrite(owner);
    if (!provesRead()) return this.#beginWrite(owner);
    // Only the flow says that it reads, and the list that is on its way may say otherwise.
    this.#runs.overtake(() => false);
    return this.writes.begin({ owner: undefined, provesRead });
  }

  #beginWrite(owner: Tracker | undefined): Write {
    // Conversations are apart, but the server's state is one.
    this.#runs.overtake((tracker) => tracker !== owner);
    return this.writes.begin({ owner });
  }
}

/** A closure made inside `called` would keep the request's bytes for as long as the write is in flight. */
function abandoner(tracker: Tracker, call: Call, siblings: Siblings | undefined): () => void {
  return () => {
    tracker.abandoned(call);
    siblings?.ended();
  };
}
