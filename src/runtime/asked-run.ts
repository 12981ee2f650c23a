import type { JudgedOffer, Offer } from "../core/predict/offer.ts";
import type { Run } from "../core/predict/run.ts";
import { postpone } from "../util/postpone.ts";
import type { OpenCall } from "./adapter.ts";
import type { LookupReport } from "./events.ts";
import type { RunEnd, RunParts } from "./lookup-run.ts";
import { ServerRound } from "./server-round.ts";
import type { Ask, SiblingAnswer } from "./siblings.ts";

/** The lookups as this server's speculator names them, with the run that is to judge them. */
export interface AskedOffers {
  run: Run;
  offers: Offer[];
}

/** Makes the lookups that a sibling asks for, and answers it exactly once. The sibling logs the decision, and delivers. */
export class AskedRun {
  readonly open: OpenCall;
  /** Whether its speculator has been given the lookups. */
  started = false;
  readonly #parts: RunParts;
  readonly #ask: Ask;
  readonly #onEnd: (how: RunEnd, lookups: LookupReport[]) => void;
  readonly #untilMs: number;
  #timer: NodeJS.Timeout | undefined;
  #asked: AskedOffers | undefined;
  #lookups: LookupReport[] = [];
  #round: ServerRound | undefined;
  #over = false;

  constructor(parts: RunParts, open: OpenCall, ask: Ask, onEnd: (how: RunEnd, lookups: LookupReport[]) => void) {
    this.open = open;
    this.#parts = parts;
    this.#ask = ask;
    this.#onEnd = onEnd;
    this.#untilMs = performance.now() + ask.waitMs;
    // The lookups go out first.
    postpone(() => {
      if (!this.#over) this.#timer = setTimeout(() => this.end("deadline"), this.#leftMs());
    });
  }

  /** `start` gives undefined if all are to be declined. */
  begin(start: () => AskedOffers | undefined): void {
    this.step(() => {
      this.#asked = start();
      this.started = true;
      if (!this.#asked) return this.end("done");
      const { run, offers } = this.#asked;
      const decision = run.decide(offers);
      this.#lookups = decision.lookups.map((offer) => ({ offer, round: 0, delivered: false }));
      this.#round = new ServerRound(this.#parts, this.open.server, this.#lookups, this.#leftMs(), this);
      run.withdraw(decision, this.#round.withheld);
      this.#round.sendWhatFits();
      this.onAnswer();
    });
  }

  end(how: RunEnd): void {
    if (this.#answer(how)) this.#close(how);
  }

  /** A fault in any step of ours ends the wait. */
  step(work: () => void): void {
    if (!this.#over && this.#parts.guarded("adding lookups", () => [work()]) === undefined) this.end("fault");
  }

  onAnswer(): void {
    if (this.#round?.isIdle && this.#answer("done")) postpone(() => this.#close("done"));
  }

  #leftMs(): number {
    return Math.max(0, this.#untilMs - performance.now());
  }

  /** Returns false if the sibling has had its answer. */
  #answer(how: RunEnd): boolean {
    if (this.#over) return false;
    this.#over = true;
    const { lookups, answer } = this.#ask;
    this.#parts.guarded("adding lookups", () =>
      answer(lookups.map((_, i) => this.#answerOn(this.#asked?.offers[i], how))),
    );
    return true;
  }

  #answerOn(offer: Partial<JudgedOffer> | undefined, how: RunEnd): SiblingAnswer {
    const { id, result } = this.#lookups.find((lookup) => lookup.offer === offer) ?? {};
    if (id !== undefined) return (how !== "overtaken" && result) || "unanswered";
    return offer?.verdict === "not-allowed" || offer?.verdict === "held-back" ? "barred" : "declined";
  }

  #close(how: RunEnd): void {
    clearTimeout(this.#timer);
    this.#parts.guarded("adding lookups", () => {
      this.#round?.end(how !== "deadline" && !(how === "done" && this.#round.isIdle));
      this.#round?.cancel();
      if (how === "done" || how === "deadline") this.#asked?.run.endUndelivered();
      else this.#asked?.run.abandon();
    });
    this.#parts.guarded("adding lookups", () => this.#onEnd(how, this.#lookups));
  }
}
