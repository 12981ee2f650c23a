import { MESSAGE_SITE } from "../core/flows/message-site.ts";
import { NO_SPACE, type Space, spaceOnMessage } from "../core/predict/delivery.ts";
import type { Run } from "../core/predict/run.ts";
import { type Call, callKey } from "../core/sessions/episode.ts";
import { readVoucher } from "../core/sessions/tool.ts";
import { type Guard, guardOf } from "../util/warnings.ts";
import type { ActiveFlow, PolicySource } from "./active-flow.ts";
import type { Carrier, OpenCall, OpenPrompt, Ranker, ToolList } from "./adapter.ts";
import type { Conversation } from "./conversation.ts";
import type { DecisionEvent, LookupReport, Sink } from "./events.ts";
import { LimitReporter } from "./limit-reporter.ts";
import { LookupRun, type StartedRun } from "./lookup-run.ts";
import type { ServerResult } from "./pacing/refusal.ts";
import type { ServerLoad } from "./pacing/server-load.ts";
import { DEFAULT_DEADLINE_MS, ROLES, type Role } from "./policy.ts";
import { Repeats } from "./repeats.ts";
import { Resting } from "./resting.ts";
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

/** What sets the runs on a message apart from those on a result. */
interface Trigger {
  open: OpenCall;
  tracker: Tracker;
  carrier: Carrier;
  waitMs: number;
  wants(flow: ActiveFlow): boolean;
  start(role: Role, flow: ActiveFlow): StartedRun | undefined;
}

/** Makes the lookups for the conversations on one connection to a server. It knows no transport. */
export class Runner {
  readonly writes = new Writes();
  readonly #policy: PolicySource;
  readonly #sink: Sink;
  readonly #load: ServerLoad;
  /** What ends each of the agent's calls that counts toward that load. */
  readonly #openCalls = new Map<Call, (result?: ServerResult) => void>();
  readonly #ranker: Ranker | undefined;
  readonly #warn = (text: string) => this.#sink.emit({ type: "warning", text });
  readonly #guarded: Guard = guardOf(this.#warn);
  readonly #resting = new Resting(this.#warn);
  readonly #repeats = new Repeats(this.#warn);
  readonly #limits: LimitReporter;
  readonly #trackers = new WeakMap<Conversation, Tracker>();
  readonly #runs = new Map<LookupRun, Tracker>();
  #gaps = 0;
  #released = false;

  constructor(policy: PolicySource, sink: Sink, load: ServerLoad, ranker?: Ranker) {
    this.#load = load;
    this.#policy = policy;
    this.#sink = sink;
    this.#ranker = ranker;
    this.#limits = new LimitReporter(sink);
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
    if (this.#policy.current.serve && !this.#released)
      this.#openCalls.set(call, this.#load.called(call.tool, this.#warn));
    if (tracker.flowOf("serve")) {
      this.#repeats.called(tracker, callKey(call), !this.#isRead(call, open.server.tools));
      void this.#fetchTools(open);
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
        const start: Trigger["start"] = (role, flow) => this.#startOnResult(open, tracker, carrier, role, flow);
        return this.#startRuns({ open, tracker, carrier, waitMs: leftMs, wants: () => true, start });
      },
      ended: (why) => {
        this.#callEnded(call);
        if (write) this.writes.end(write);
        abandon();
        if (!why || tracker.roles.length === 0) return;
        this.#warn(`a result of ${call.tool} is over the limit of 4 MiB, so no lookups are made from it`);
        for (const role of tracker.roles) this.#handBack(open, tracker, role, why);
      },
      lost: (task) => {
        this.#callEnded(call);
        return write ? this.writes.detach(write, abandon, task === undefined ? "cut-off" : { task }) : void abandon();
      },
    };
  }

  /** Makes the lookups on a message, and sends it on. */
  prompted({ text, budget, waitMs = Infinity, send, ...rest }: OpenPrompt): void {
    const open: OpenCall = { ...rest, call: { tool: MESSAGE_SITE, args: {} } };
    const { userMessages } = open.conversation;
    const tracker = this.#trackerOf(open);
    this.writes.expire();
    this.#load.limits.quota.cap = this.#policy.current.per_minute;
    const space = () => {
      const whole = spaceOnMessage(budget);
      return { ...whole, size: Math.min(whole.size, this.#policy.current.max_chars ?? Infinity) };
    };
    const start: Trigger["start"] = (role, flow) => {
      // While it waited for the tool list, a later message may have come, perhaps another person's.
      if (open.conversation.userMessages !== userMessages && !open.conversation.isAnonymous) return undefined;
      this.#restrict(open, tracker, flow);
      const run = tracker.prompted(role, text, space());
      return run && this.#unlessHindered(open, tracker, role, { flow, run, space: space() });
    };
    const carrier = { result: { text, failed: false }, space, send };
    if (!this.#startRuns({ open, tracker, carrier, waitMs, wants: (flow) => flow.onPrompt, start })) send([]);
  }

  /** A request passed unread, and may be a write. Returns what to call when it is answered. */
  unreadRequest(): () => void {
    this.#gaps++;
    return this.writes.detach(this.#beginWrite(undefined), () => {}, "unread");
  }

  /** Says which of the flows' lookups the rule on reads forbids, once the server's tools are known. */
  checkTools(tools: ToolList): void {
    for (const role of tools.known ? ROLES : []) {
      const notice = this.#policy.current[role]?.refusalNotice((name) => tools.get(name));
      if (notice) this.#warn(notice);
    }
  }

  /** Whether the result of this call is waiting for lookups. */
  holds(id: string): boolean {
    return [...this.#runs.keys()].some(({ open }) => open.id === id);
  }

  /** The agent no longer wants the result of this call. */
  cancel(id: string): void {
    for (const run of this.#runs.keys()) if (run.open.id === id) run.end("cancelled");
  }

  /** Sends every result that is held, and holds none from now on. */
  release(): void {
    this.#released = true;
    for (const run of this.#runs.keys()) run.end("done");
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
        (tool) => this.#resting.isResting(tool),
        (changed) => this.#repeats.forget(changed),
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
    for (const run of this.#runs.keys()) if (run.started) run.end("overtaken");
    return this.writes.begin({ owner: undefined, provesRead });
  }

  #beginWrite(owner: Tracker | undefined): Write {
    // Conversations are apart, but the server's state is one.
    for (const [run, tracker] of this.#runs) if (run.started || tracker !== owner) run.end("overtaken");
    return this.writes.begin({ owner });
  }

  #fetchTools({ server }: OpenCall): Promise<void> | undefined {
    const fetching = server.ready ? server.fetchTools?.() : undefined;
    return fetching?.then(() => this.#guarded("checking the tools", () => this.checkTools(server.tools)));
  }

  #startRuns(trigger: Trigger): boolean {
    const { open, tracker, carrier } = trigger;
    const { loading, current } = this.#policy;
    this.#follow(open, tracker);
    // The policy that is being read may give either role a flow.
    const roles = loading ? ROLES : tracker.roles;
    if (roles.length === 0) tracker.abandoned(open.call);
    const waitMs = Math.min(trigger.waitMs, current.deadline_ms ?? DEFAULT_DEADLINE_MS);
    for (const role of roles) {
      const run = this.#newRun(open, tracker, role, carrier, waitMs);
      const wantedFlow = () => [tracker.flowOf(role)].find((flow) => flow && trigger.wants(flow));
      const begin = () =>
        run.begin(() => {
          const flow = wantedFlow();
          if (flow) open.conversation.listen();
          return flow && trigger.start(role, flow);
        });
      const beginWithTools = () => {
        this.#follow(open, tracker);
        const needsTools = role === "serve" && wantedFlow() && !carrier.result.failed;
        const fetching = needsTools ? this.#fetchTools(open) : undefined;
        return fetching ? void fetching.then(begin) : begin();
      };
      if (this.#released) run.end("done");
      else if (loading) void loading.then(() => this.#guarded("adding lookups", beginWithTools));
      else beginWithTools();
    }
    return carrier.send !== undefined && roles.includes("serve");
  }

  #follow({ conversation }: OpenCall, tracker: Tracker): void {
    if (this.#policy.loading) return;
    tracker.follow(this.#policy.current);
    const tags = conversation.tagsUnder(this.#policy.current);
    if (tags.mode) this.#sink.emit({ type: "mode", tags });
  }

  #newRun(open: OpenCall, tracker: Tracker, role: Role, carrier: Carrier, waitMs: number): LookupRun {
    const run: LookupRun = new LookupRun({
      open,
      role,
      carrier,
      waitMs,
      load: this.#load,
      sink: this.#sink,
      warn: this.#warn,
      guarded: this.#guarded,
      ranker: open.call.tool === MESSAGE_SITE ? undefined : this.#ranker,
      onDecision: (made) => this.#decided(tracker, { after: open, role, ...made }),
      onNeedsUser: (tool) => this.#resting.retire(tool),
      onEnd: (how, lookups) => {
        this.#runs.delete(run);
        tracker.abandoned(open.call, [role]);
        if (role === "serve" && (how === "done" || how === "deadline") && !this.#released)
          this.#learnFrom(tracker, lookups);
      },
    });
    this.#runs.set(run, tracker);
    return run;
  }

  #startOnResult(open: OpenCall, tracker: Tracker, carrier: Carrier, role: Role, flow: ActiveFlow) {
    const { call } = open;
    const { result } = carrier;
    const cannotCarry = result.failed || (role === "serve" && !carrier.send);
    const maxSize = !cannotCarry && tracker.mayOffer(role, call.tool) ? this.#restrict(open, tracker, flow) : Infinity;
    const space = cannotCarry ? undefined : carrier.space(role, maxSize);
    const run = tracker.returned(role, call, result, space ?? NO_SPACE);
    if (!run) return undefined;
    if (!result.failed && flow.isTooDeep(call.tool, result)) {
      this.#warn(`a result of ${call.tool} nests past the limit of 256 levels, so no lookups are made from it`);
    }
    return this.#unlessHindered(open, tracker, role, { flow, run, space }, result.failed);
  }

  #unlessHindered(
    open: OpenCall,
    tracker: Tracker,
    role: Role,
    { flow, run, space }: { flow: ActiveFlow; run: Run; space: Space | undefined },
    failed = false,
  ): StartedRun | undefined {
    const { server } = open;
    const unlisted = server.tools.known ? undefined : "no-tool-list";
    const unready = role === "shadow" ? undefined : server.ready ? unlisted : "not-initialized";
    const obstacle = failed ? "call-failed" : this.writes.anyBesides(tracker) ? "write-in-flight" : unready;
    if (space && !obstacle) return { flow, run, space };
    run.abandon();
    this.#handBack(open, tracker, role, obstacle ?? "result-cannot-carry");
    return undefined;
  }

  /** Brings the host's rules up to date before a run. Returns the size that they allow its result. */
  #restrict(open: OpenCall, tracker: Tracker, flow: ActiveFlow): number {
    const { call, conversation, server } = open;
    const restrictions = open.restrictions?.();
    tracker.restrictions = restrictions;
    if (!restrictions) return Infinity;
    const maxSize = restrictions.maxSize(server.tools.get(call.tool) ?? { name: call.tool });
    this.#limits.rules(conversation, flow, server.tools, restrictions, maxSize);
    return maxSize;
  }

  #learnFrom(tracker: Tracker, lookups: LookupReport[]): void {
    for (const tool of new Set(lookups.flatMap(({ offer, id }) => (id ? offer.tool : [])))) {
      const worked = lookups.some(
        ({ offer, result, why }) => offer.tool === tool && result?.failed === false && why !== "not-text",
      );
      this.#resting.noteRun(tool, worked);
    }
    const delivered = lookups.flatMap(({ offer, result, delivered }) => (delivered && result ? { offer, result } : []));
    for (const { offer } of delivered) this.#repeats.delivered(tracker, offer.key);
    tracker.delivered(delivered);
  }

  #handBack(open: OpenCall, tracker: Tracker, role: Role, handBack: DecisionEvent["decision"]["handBack"]): void {
    this.#decided(tracker, { after: open, role, decision: { round: 0, offers: [], lookups: [], handBack }, ms: 0 });
  }

  #decided(tracker: Tracker, event: Omit<DecisionEvent, "type" | "decider" | "explores">): void {
    const wanted = tracker.flowOf(event.role)?.decider ?? "reach";
    // An arbiter is fitted on results only.
    const onMessage = event.after.call.tool === MESSAGE_SITE;
    const decider = wanted === "arbiter" && (onMessage || !this.#ranker) ? "reach" : wanted;
    if (decider !== wanted && !onMessage) this.#warn("the flow adds an arbiter. Restart the proxy to use it");
    this.#limits.budgets(event.decision);
    const explores = this.#policy.current.explore !== undefined;
    this.#sink.emit({ type: "decision", ...event, decider, explores });
  }
}

/** A closure made inside `called` would keep the request's bytes for as long as the write is in flight. */
function abandoner(tracker: Tracker, call: Call): () => void {
  return () => tracker.abandoned(call);
}
