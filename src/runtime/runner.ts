import { MESSAGE_SITE } from "../core/flows/message-site.ts";
import { type Call, callKey } from "../core/sessions/episode.ts";
import { readVoucher } from "../core/sessions/tool.ts";
import { type Guard, guardOf } from "../util/warnings.ts";
import type { PolicySource } from "./active-flow.ts";
import type { Carrier, OpenCall, OpenPrompt, Ranker, ToolList } from "./adapter.ts";
import type { Conversation } from "./conversation.ts";
import type { Sink } from "./events.ts";
import type { ServerResult } from "./pacing/refusal.ts";
import type { ServerLoad } from "./pacing/server-load.ts";
import { DEFAULT_DEADLINE_MS } from "./policy.ts";
import { Runs } from "./runs.ts";
import { Tracker } from "./tracker.ts";
import { type Write, Writes } from "./writes.ts";

/** However slow the agent's call was, lookups get this share of the deadline. */
const LEAST_DEADLINE_SHARE = 1 / 8;

/** How the adapter tells the runner what became of one of the agent's calls. It calls one of the methods, once. */
export interface PendingCall {
  readonly isWrite: boolean;
  /** False when no flow would look at its result, so that the adapter may skip reading it. */
  readonly needsResult: boolean;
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
  readonly #load: ServerLoad;
  /** What ends each of the agent's calls that counts toward that load. */
  readonly #openCalls = new Map<Call, (result?: ServerResult) => void>();
  readonly #warn = (text: string) => this.#sink.emit({ type: "warning", text });
  readonly #guarded: Guard = guardOf(this.#warn);
  readonly #trackers = new WeakMap<Conversation, Tracker>();
  readonly #runs: Runs;
  #gaps = 0;

  constructor(policy: PolicySource, sink: Sink, load: ServerLoad, ranker?: Ranker) {
    this.#load = load;
    this.#policy = policy;
    this.#sink = sink;
    this.#runs = new Runs(policy, sink, load, this.writes, ranker);
  }

  called(open: OpenCall): PendingCall {
    const { id, call } = open;
    const sentMs = performance.now();
    this.writes.expire();
    const tracker = this.#trackerOf(open);
    tracker.follow(this.#policy.current);
    tracker.called(call, this.#gaps);
    const write = this.#beginIfWrite(open, tracker);
    this.#sink.emit({ type: "sent", id, call });
    this.#load.limits.quota.cap = this.#policy.current.per_minute;
    if (this.#policy.current.serve && !this.#runs.released)
      this.#openCalls.set(call, this.#load.called(call.tool, this.#warn));
    if (tracker.flowOf("serve")) {
      this.#runs.repeats.called(tracker, callKey(call), !this.#isRead(call, open.server.tools));
      void this.#runs.fetchTools(open);
    }
    const abandon = abandoner(tracker, call);
    const policy = this.#policy;
    return {
      isWrite: write !== undefined,
      get needsResult() {
        return policy.loading !== undefined || tracker.roles.length > 0 || policy.current.serve !== undefined;
      },
      returned: (carrier) => {
        this.#callEnded(call, carrier.isOwn ? undefined : carrier.result);
        if (write) this.writes.end(write);
        if (!carrier.isOwn) this.#sink.emit({ type: "result", of: open, result: carrier.result });
        const deadlineMs = policy.current.deadline_ms ?? DEFAULT_DEADLINE_MS;
        // Some hosts give up on a call after a few seconds.
        const leftMs = Math.max(LEAST_DEADLINE_SHARE * deadlineMs, 2 * deadlineMs - (performance.now() - sentMs));
        return this.#runs.onResult(open, tracker, carrier, leftMs);
      },
      ended: (why) => {
        this.#callEnded(call);
        if (write) this.writes.end(write);
        abandon();
        if (!why || tracker.roles.length === 0) return;
        this.#warn(`a result of ${call.tool} is over the limit of 4 MiB, so no lookups are made from it`);
        for (const role of tracker.roles) this.#runs.handBack(open, tracker, role, why);
      },
      lost: (task) => {
        this.#callEnded(call);
        return write ? this.writes.detach(write, abandon, task === undefined ? "cut-off" : { task }) : void abandon();
      },
    };
  }

  /** Makes the lookups on a message, and sends it on. */
  prompted(prompt: OpenPrompt): void {
    const { text, budget, waitMs, send, ...rest } = prompt;
    const open: OpenCall = { ...rest, call: { tool: MESSAGE_SITE, args: {} } };
    this.writes.expire();
    this.#load.limits.quota.cap = this.#policy.current.per_minute;
    this.#runs.onMessage(open, this.#trackerOf(open), prompt);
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
    return [...this.#runs.active.keys()].some(({ open }) => open.id === id);
  }

  /** The agent no longer wants the result of this call. */
  cancel(id: string): void {
    for (const run of this.#runs.active.keys()) if (run.open.id === id) run.end("cancelled");
  }

  /** Sends every result that is held, and holds none from now on. */
  release(): void {
    this.#runs.released = true;
    for (const run of this.#runs.active.keys()) run.end("done");
    for (const call of this.#openCalls.keys()) this.#callEnded(call);
  }

  #callEnded(call: Call, result?: ServerResult): void {
    const end = this.#openCalls.get(call);
    this.#openCalls.delete(call);
    this.#guarded("pacing lookups", () => end?.(result));
  }

  #trackerOf({ conversation, server }: OpenCall): Tracker {
    const tracker =
      this.#trackers.get(conversation) ??
      new Tracker(
        conversation,
        server.tools,
        (tool) => this.#runs.resting.isResting(tool),
        (changed) => this.#runs.repeats.forget(changed),
      );
    if (!conversation.isAnonymous) this.#trackers.set(conversation, tracker);
    return tracker;
  }

  #isRead({ tool }: Call, tools: ToolList): boolean {
    const { serve, shadow } = this.#policy.current;
    return (serve ?? shadow)?.isRead(tool, tools.get(tool)) ?? readVoucher(tools.get(tool), false) !== undefined;
  }

  #beginIfWrite({ call, server: { tools } }: OpenCall, owner: Tracker): Write | undefined {
    const provesRead = () => this.#isRead(call, tools);
    if (tools.known || tools.get(call.tool)) return provesRead() ? undefined : this.#beginWrite(owner);
    if (!provesRead()) return this.#beginWrite(owner);
    // Only the flow says that it reads, and the list that is on its way may say otherwise.
    for (const run of this.#runs.active.keys()) if (run.started) run.end("overtaken");
    return this.writes.begin({ owner: undefined, provesRead });
  }

  #beginWrite(owner: Tracker | undefined): Write {
    // Conversations are apart, but the server's state is one.
    for (const [run, tracker] of this.#runs.active) if (run.started || tracker !== owner) run.end("overtaken");
    return this.writes.begin({ owner });
  }
}

/** A closure made inside `called` would keep the request's bytes for as long as the write is in flight. */
function abandoner(tracker: Tracker, call: Call): () => void {
  return () => tracker.abandoned(call);
}
