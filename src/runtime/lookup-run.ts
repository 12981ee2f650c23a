import type { JsonObject } from "../core/json/json.ts";
import type { Space } from "../core/predict/delivery.ts";
import type { Decision, Offer, Outcome } from "../core/predict/offer.ts";
import type { Rounds, Run } from "../core/predict/run.ts";
import { groupBy } from "../util/collections.ts";
import { catchUp, postpone } from "../util/postpone.ts";
import type { Guard } from "../util/warnings.ts";
import type { ActiveFlow } from "./active-flow.ts";
import type { Carrier, OpenCall, Ranker } from "./adapter.ts";
import type { DecisionEvent, LookupReport, Sink } from "./events.ts";
import type { Role } from "./policy.ts";
import { type RoundParts, ServerRound } from "./server-round.ts";
import type { SiblingAnswer } from "./siblings.ts";

/** The share of the time left that a sibling gets, so that a slow one leaves some for the other servers' next rounds. */
const SIBLING_SHARE = 0.75;

/** `done` and `deadline` deliver what has come. With `overtaken`, a write has begun, so the result goes alone. */
export type RunEnd = "done" | "deadline" | "overtaken" | "cancelled" | "fault";

export interface StartedRun {
  flow: ActiveFlow;
  run: Run;
  space: Space;
}

/** What all the runs of a connection share. */
export interface RunParts extends RoundParts {
  guarded: Guard;
}

interface LookupRunParts extends RunParts {
  open: OpenCall;
  role: Role;
  carrier: Carrier;
  waitMs: number;
  sink: Sink;
  ranker: Ranker | undefined;
  onDecision(made: Pick<DecisionEvent, "decision" | "ms" | "ranking">): void;
  /** Called once, just before the result is sent. */
  onEnd(how: RunEnd, lookups: LookupReport[]): void;
}

/**
 * Drives the rounds of lookups for one of the agent's results, in real time. However that goes, a result that waits is
 * sent exactly once and by the deadline, unless the host cancels it. In shadow the first round is decided and not made.
 */
export class LookupRun {
  readonly open: OpenCall;
  /** Whether its speculator has been given the result. */
  started = false;
  readonly #parts: LookupRunParts;
  readonly #heldMs = performance.now();
  readonly #timer: NodeJS.Timeout;
  readonly #lookups: LookupReport[] = [];
  /** The rounds on its own server, and the asks of siblings. */
  readonly #sent: { cancel(): void }[] = [];
  /** The siblings that have yet to answer in this round. */
  #asking = 0;
  #active: (StartedRun & { rounds: Rounds }) | undefined;
  #round: ServerRound | undefined;
  #rounds = 0;
  #over = false;

  constructor(parts: LookupRunParts) {
    this.open = parts.open;
    this.#parts = parts;
    this.#timer = setTimeout(() => this.end("deadline"), parts.waitMs);
  }

  /** `start` gives undefined for a result that is to carry nothing. */
  begin(start: () => StartedRun | undefined): void {
    this.#step(() => {
      const started = start();
      this.started = true;
      this.#active = started && { ...started, rounds: started.run.rounds() };
      this.#advance();
    });
  }

  end(how: RunEnd): void {
    if (this.#over) return;
    this.#over = true;
    clearTimeout(this.#timer);
    const { open, role, carrier, sink, guarded, onEnd } = this.#parts;
    guarded("adding lookups", () => this.#endRound(how !== "deadline"));
    const outcome = guarded("adding lookups", () => this.#finish(how));
    const delivered = outcome?.delivered ?? [];
    for (const lookup of role === "serve" ? this.#lookups : []) {
      lookup.delivered = delivered.some(({ offer }) => offer === lookup.offer);
      lookup.why ??= outcome?.omitted.find(({ offer }) => offer === lookup.offer)?.why;
      if (!lookup.delivered) lookup.why ??= how === "overtaken" || how === "cancelled" ? how : "unanswered";
    }
    guarded("adding lookups", () => onEnd(how, this.#lookups));
    const space = this.#active?.space;
    if (role === "serve" && how !== "cancelled") carrier.send?.(delivered, space);
    catchUp();
    guarded("logging lookups", () => {
      for (const sent of this.#sent) sent.cancel();
      if (this.#rounds === 0) return;
      const delivery = delivered.length > 0 ? space?.delivery : undefined;
      const heldMs = role === "serve" ? performance.now() - this.#heldMs : 0;
      sink.emit({ type: "run", after: open, role, rounds: this.#rounds, lookups: this.#lookups, delivery, heldMs });
    });
  }

  /** A fault in any step of ours ends the wait. */
  #step(work: () => void): void {
    if (!this.#over && this.#parts.guarded("adding lookups", () => [work()]) === undefined) this.end("fault");
  }

  /** Takes the round loop to its next stop. `ranked` answers a stop that asked for a ranking. */
  #advance(ranked?: { offers: Offer[]; log?: JsonObject }, startedMs = performance.now()): void {
    if (!this.#active) return void this.end("done");
    const stop = this.#active.rounds.next(ranked?.offers).value;
    if (!stop) this.end("done");
    else if ("decision" in stop) this.#make(stop.decision, performance.now() - startedMs, ranked?.log);
    else this.#rank(this.#active.flow, stop.offers, startedMs);
  }

  #rank({ flow, decider }: ActiveFlow, offers: Offer[], startedMs: number): void {
    const { ranker, open, carrier } = this.#parts;
    if (!ranker || decider !== "arbiter") return void this.#advance({ offers }, startedMs);
    const lookups = this.#lookups.flatMap(({ offer: { tool, args }, result }) =>
      result ? { tool, args, result } : [],
    );
    const leftMs = this.#leftMs();
    void ranker({ flow, offers, after: open, result: carrier.result, lookups, leftMs }).then((ranked) =>
      this.#step(() => this.#advance(ranked, startedMs)),
    );
  }

  #make(decision: Decision, ms: number, ranking: JsonObject | undefined): void {
    const { role, guarded, onDecision } = this.#parts;
    this.#rounds++;
    const lookups = decision.lookups.map((offer) => ({ offer, round: decision.round, delivered: false }));
    const byServer = groupBy(role === "serve" ? lookups : [], ({ offer }) => this.#active?.flow.siblingOf(offer.tool));
    const own = byServer.get(undefined);
    if (own) this.#beginRound(decision, own);
    this.#lookups.push(...lookups.filter(({ offer }) => decision.lookups.includes(offer)));
    for (const [server, its] of byServer) if (server !== undefined) this.#ask(server, its);
    this.#round?.sendWhatFits();
    const tell = () => onDecision({ decision, ms, ranking });
    if (this.#asking > 0) return void postpone(() => guarded("logging lookups", tell));
    tell();
    if (this.#round?.isIdle ?? true) this.end("done");
  }

  #beginRound(decision: Decision, lookups: LookupReport[]): void {
    this.#round = new ServerRound(this.#parts, this.open.server, lookups, this.#leftMs(), {
      step: (work) => this.#step(work),
      onSent: (id, call) => this.#parts.sink.emit({ type: "sent", id, call }),
      onAnswer: ({ offer, result }) => {
        this.#active?.run.settle(offer, result);
        this.#advanceIfIdle();
      },
    });
    this.#sent.push(this.#round);
    this.#active?.run.withdraw(decision, this.#round.withheld);
  }

  #ask(server: string, lookups: LookupReport[]): void {
    const sentMs = performance.now();
    const offers = lookups.map(({ offer }) => offer);
    const settle = (answers: SiblingAnswer[]) => {
      for (const [i, lookup] of lookups.entries()) {
        const answer = answers[i];
        lookup.ms = performance.now() - sentMs;
        if (typeof answer === "object") lookup.result = answer;
        else if (answer === "declined" || answer === "barred") lookup.why = "declined";
        this.#active?.run.settle(lookup.offer, lookup.result);
      }
      this.#asking--;
      this.#advanceIfIdle();
    };
    const waitMs = SIBLING_SHARE * this.#leftMs();
    const asked = this.open.siblings?.ask(this.open, server, offers, waitMs, (given) =>
      this.#step(() => settle(given)),
    );
    if (!asked) return;
    this.#asking++;
    this.#sent.push(asked);
    for (const [i, lookup] of lookups.entries()) {
      lookup.id = asked.ids[i];
      if (lookup.id) this.#parts.sink.emit({ type: "sent", id: lookup.id, call: lookup.offer });
    }
  }

  #advanceIfIdle(): void {
    if (this.#round?.isIdle) this.#endRound(false);
    if (this.#round || this.#asking > 0) return;
    this.open.conversation.listen();
    this.#advance();
  }

  #endRound(cutShort: boolean): void {
    this.#round?.end(cutShort);
    this.#round = undefined;
  }

  #leftMs(): number {
    return Math.max(0, this.#heldMs + this.#parts.waitMs - performance.now());
  }

  #finish(how: RunEnd): Outcome | undefined {
    const run = this.#active?.run;
    if (this.#parts.role === "shadow") return void run?.endUndelivered();
    return how === "done" || how === "deadline" ? run?.finish() : void run?.abandon();
  }
}
