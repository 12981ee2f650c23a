import { MESSAGE_SITE } from "../core/flows/message-site.ts";
import { NO_SPACE, type Space, spaceOnMessage } from "../core/predict/delivery.ts";
import type { Offer } from "../core/predict/offer.ts";
import type { Run } from "../core/predict/run.ts";
import { type Call, callKey } from "../core/sessions/episode.ts";
import { catchUp } from "../util/postpone.ts";
import { type Guard, guardOf } from "../util/warnings.ts";
import type { ActiveFlow, PolicySource } from "./active-flow.ts";
import type { Carrier, OpenCall, OpenPrompt, Ranker, ToolList } from "./adapter.ts";
import { AskedRun } from "./asked-run.ts";
import type { Conversation } from "./conversation.ts";
import type { DecisionEvent, LookupReport, Sink } from "./events.ts";
import { LimitReporter } from "./limit-reporter.ts";
import { LookupRun, type RunEnd, type RunParts, type StartedRun } from "./lookup-run.ts";
import type { ServerResult } from "./pacing/refusal.ts";
import type { ServerLoad } from "./pacing/server-load.ts";
import { deadlineMsOf, ROLES, type Role } from "./policy.ts";
import { Repeats } from "./repeats.ts";
import { Resting } from "./resting.ts";
import type { Ask } from "./siblings.ts";
import { Tracker } from "./tracker.ts";
import type { Writes } from "./writes.ts";

/** What sets the runs on a result and on a message apart. */
interface Trigger {
  open: OpenCall;
  tracker: Tracker;
  carrier: Carrier;
  waitMs: number;
  wants(flow: ActiveFlow): boolean;
  start(role: Role, flow: ActiveFlow): StartedRun | undefined;
}

type AnyRun = LookupRun | AskedRun;

/** Starts a connection's runs of lookups when nothing stands in their way, and takes in how they ended. */
export class Runs {
  /** The runs under way, each with its conversation's tracker. */
  readonly #active = new Map<AnyRun, Tracker>();
  /** Once set, no result is held. */
  #released = false;
  /** What ends each of the agent's calls that counts toward the server's load. */
  readonly #openCalls = new Set<(result?: ServerResult) => void>();
  readonly #policy: PolicySource;
  readonly #sink: Sink;
  readonly #load: ServerLoad;
  readonly #writes: Writes;
  readonly #ranker: Ranker | undefined;
  readonly #warn = (text: string) => this.#sink.emit({ type: "warning", text });
  readonly #guarded: Guard = guardOf(this.#warn);
  readonly #resting = new Resting(this.#warn);
  readonly #repeats = new Repeats(this.#warn);
  readonly #limits: LimitReporter;
  readonly #parts: RunParts;

  constructor(policy: PolicySource, sink: Sink, load: ServerLoad, writes: Writes, ranker?: Ranker) {
    this.#policy = policy;
    this.#sink = sink;
    this.#load = load;
    this.#writes = writes;
    this.#ranker = ranker;
    this.#limits = new LimitReporter(sink);
    this.#parts = { load, warn: this.#warn, guarded: this.#guarded, onNeedsUser: (tool) => this.#resting.retire(tool) };
  }

  newTracker(conversation: Conversation, tools: ToolList): Tracker {
    const isResting = (tool: string) => this.#resting.isResting(tool);
    return new Tracker(conversation, tools, isResting, (changed) => this.#repeats.forget(changed));
  }

  /** The agent has sent a call. Give its result, if any, to the function that this returns. */
  onCall(open: OpenCall, tracker: Tracker, isWrite: boolean): (result?: ServerResult) => void {
    if (!this.#policy.current.serve || this.#released) return () => {};
    const end = this.#load.called(open.call.tool, this.#warn);
    this.#openCalls.add(end);
    if (tracker.flowOf("serve")) {
      this.#repeats.called(tracker, callKey(open.call), isWrite);
      void this.#fetchTools(open);
    }
    return (result) => void (this.#openCalls.delete(end) && this.#guarded("pacing lookups", () => end(result)));
  }

  /** Returns true if a run will call `carrier.send`. */
  onResult(open: OpenCall, tracker: Tracker, carrier: Carrier, waitMs: number): boolean {
    const start: Trigger["start"] = (role, flow) => this.#startOnResult(open, tracker, carrier, role, flow);
    return this.#startRuns({ open, tracker, carrier, waitMs, wants: () => true, start });
  }

  onMessage(open: OpenCall, tracker: Tracker, { text, budget, waitMs = Infinity, send }: OpenPrompt): void {
    const { userMessages } = open.conversation;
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

  onAsk(open: OpenCall, tracker: Tracker, ask: Ask): void {
    catchUp();
    const waitMs = Math.min(ask.waitMs, deadlineMsOf(this.#policy.current));
    const run = new AskedRun(this.#parts, open, { ...ask, waitMs }, (how, lookups) =>
      this.#ended(run, tracker, how, lookups),
    );
    const wantedFlow = () => {
      const flow = tracker.flowOf("serve");
      return flow?.server !== undefined && ask.from.every((source) => flow.takesFrom(source)) ? flow : undefined;
    };
    this.#beginWhenReady(run, tracker, wantedFlow, () =>
      run.begin(() => {
        const flow = wantedFlow();
        if (flow) this.#restrict(open, tracker, flow);
        const isFree = open.server.ready && open.server.tools.known && !this.#writes.anyBesides(tracker);
        return flow && isFree ? tracker.asked(ask.lookups) : undefined;
      }),
    );
  }

  /** The agent has made this call of a sibling. */
  onSiblingCall(tracker: Tracker, call: Call, isWrite: boolean): void {
    this.#repeats.called(tracker, callKey(call), isWrite);
    for (const [run, its] of this.#active) if (isWrite && its === tracker && run.started) run.end("overtaken");
  }

  onTooLarge(open: OpenCall, tracker: Tracker): void {
    if (tracker.roles.length === 0) return;
    this.#warn(`a result of ${open.call.tool} is over the limit of 4 MiB, so no lookups are made from it`);
    for (const role of tracker.roles) this.#handBack(open, tracker, role, "result-too-large");
  }

  holds(id: string): boolean {
    return [...this.#active.keys()].some(({ open }) => open.id === id);
  }

  cancel(id: string): void {
    for (const run of this.#active.keys()) if (run.open.id === id) run.end("cancelled");
  }

  /** A write has begun. It ends the runs that have started, and the waiting runs of those who will not know of it. */
  overtake(isUnaware: (tracker: Tracker) => boolean): void {
    for (const [run, tracker] of this.#active) if (run.started || isUnaware(tracker)) run.end("overtaken");
  }

  release(): void {
    this.#released = true;
    for (const run of this.#active.keys()) run.end("done");
    for (const end of this.#openCalls) end();
    this.#openCalls.clear();
  }

  /** Says which of the flows' lookups the rule on reads forbids, once the server's tools are known. */
  checkTools(tools: ToolList): void {
    for (const role of tools.known ? ROLES : []) {
      const notice = this.#policy.current[role]?.refusalNotice((name) => tools.get(name));
      if (notice) this.#warn(notice);
    }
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
    const waitMs = Math.min(trigger.waitMs, deadlineMsOf(current));
    for (const role of roles) {
      const run = this.#newRun(trigger, role, waitMs);
      const wantedFlow = () => [tracker.flowOf(role)].find((flow) => flow && trigger.wants(flow));
      const needsTools = () => role === "serve" && wantedFlow() && !carrier.result.failed;
      this.#beginWhenReady(run, tracker, needsTools, () =>
        run.begin(() => {
          const flow = wantedFlow();
          if (flow) open.conversation.listen();
          return flow && trigger.start(role, flow);
        }),
      );
    }
    return carrier.send !== undefined && roles.includes("serve");
  }

  /** A run waits for a policy that is being read, and then for the server's tools. */
  #beginWhenReady(run: AnyRun, tracker: Tracker, needsTools: () => unknown, begin: () => void): void {
    this.#active.set(run, tracker);
    const beginWithTools = () => {
      this.#follow(run.open, tracker);
      const fetching = needsTools() ? this.#fetchTools(run.open) : undefined;
      return fetching ? void fetching.then(begin) : begin();
    };
    const { loading } = this.#policy;
    if (this.#released) run.end("done");
    else if (loading) void loading.then(() => this.#guarded("adding lookups", beginWithTools));
    else beginWithTools();
  }

  #follow({ conversation }: OpenCall, tracker: Tracker): void {
    if (this.#policy.loading) return;
    tracker.follow(this.#policy.current);
    this.#load.limits.quota.cap = this.#policy.current.per_minute;
    const tags = conversation.tagsUnder(this.#policy.current);
    if (tags.mode) this.#sink.emit({ type: "mode", tags });
  }

  #newRun({ open, tracker, carrier }: Trigger, role: Role, waitMs: number): LookupRun {
    const run: LookupRun = new LookupRun({
      ...this.#parts,
      open,
      role,
      carrier,
      waitMs,
      sink: this.#sink,
      ranker: open.call.tool === MESSAGE_SITE ? undefined : this.#ranker,
      onDecision: (made) => this.#decided(tracker, { after: open, role, ...made }),
      onEnd: (how, lookups) => {
        this.#ended(run, tracker, how, role === "serve" ? lookups : []);
        tracker.abandoned(open.call, [role]);
        if (role === "serve") open.siblings?.ended(deliveredOf(lookups));
      },
    });
    return run;
  }

  #ended(run: AnyRun, tracker: Tracker, how: RunEnd, lookups: LookupReport[]): void {
    this.#active.delete(run);
    if ((how === "done" || how === "deadline") && !this.#released) this.#learnFrom(tracker, lookups);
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
    const obstacle = failed ? "call-failed" : this.#writes.anyBesides(tracker) ? "write-in-flight" : unready;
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
    const isOwn = ({ tool }: Offer) => tracker.flowOf("serve")?.siblingOf(tool) === undefined;
    for (const tool of new Set(lookups.flatMap(({ offer, id }) => (id && isOwn(offer) ? offer.tool : [])))) {
      const worked = lookups.some(
        ({ offer, result, why }) => offer.tool === tool && result?.failed === false && why !== "not-text",
      );
      this.#resting.noteRun(tool, worked);
    }
    const delivered = deliveredOf(lookups);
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

const deliveredOf = (lookups: LookupReport[]) =>
  lookups.flatMap(({ offer, result, delivered }) => (delivered && result ? { offer, result } : []));
