import type { JsonObject } from "../../../core/json/json.ts";
import type { Offer, Outcome } from "../../../core/predict/offer.ts";
import type { Run } from "../../../core/predict/run.ts";
import { appendixText } from "../../../core/sessions/appendix.ts";
import type { ToolResult } from "../../../core/sessions/episode.ts";
import type { Frame } from "../../../mcp/frame.ts";
import { within } from "../../../util/wait.ts";
import type { OpenCall } from "../assist/open-call.ts";
import type { Carrier } from "../delivery/carrier.ts";
import type { RescoringInput } from "../extensions.ts";
import { guarded } from "../stderr.ts";
import { Lookup } from "./lookup.ts";
import type { Serving } from "./serving.ts";

/** The arbiter gets this share of the time that is left, so that the lookups can still be made without it. */
const ARBITER_SHARE = 0.5;
/** Once it is told to stop, it has a moment to report why it has no answer. */
const ARBITER_OVERRUN = 1.25;

export interface Plan {
  run: Run;
  carrier: Carrier;
  result: ToolResult;
}

/**
 * One of the agent's results while its lookups are decided and made. However that goes, the result is sent exactly
 * once and by the deadline, unless the host cancels it.
 */
export class HeldResult {
  readonly open: OpenCall;
  /** Whose speculator it belongs to. */
  readonly owner: object;
  readonly #serving: Serving;
  /** Undefined when the result goes on without us: in shadow, where this only decides, and in a batch. */
  readonly #frame: Frame | undefined;
  readonly #heldMs = performance.now();
  readonly #deadlineMs: number;
  readonly #timer: NodeJS.Timeout;
  readonly #lookups: Lookup[] = [];
  /** Whether its speculator has been given the result. */
  started = false;
  #plan: Plan | undefined;
  #pretended: Offer[] = [];
  #rounds = 0;
  #over = false;

  constructor(serving: Serving, open: OpenCall, owner: object, frame: Frame | undefined, waitMs: number) {
    this.#serving = serving;
    this.open = open;
    this.owner = owner;
    this.#frame = frame;
    this.#deadlineMs = this.#heldMs + waitMs;
    this.#timer = setTimeout(() => this.#end("deadline"), waitMs);
  }

  /** `plan` may give undefined, for a result that is to carry nothing. */
  begin(plan: () => Plan | undefined): void {
    this.#step(() => {
      this.#plan = plan();
      this.started = true;
      this.#nextRound();
    });
  }

  /** Sends the result now, with the lookups that have answered. */
  release(): void {
    this.#end("done");
  }

  /** A write has begun, so the result goes alone. */
  overtake(): void {
    this.#end("overtaken");
  }

  cancel(): void {
    this.#end("cancelled");
  }

  /** A fault in any step of ours ends the wait. */
  #step(work: () => void): void {
    if (!this.#over && guarded("adding lookups", () => [work()]) === undefined) this.#end("fault");
  }

  #nextRound(): void {
    if (!this.#plan) return void this.#end("done");
    const { run, result } = this.#plan;
    const startedMs = performance.now();
    this.#serving.session.conversations.listen(this.open.conversation);
    const offers = run.offers();
    const rescoring = offers.length > 0 ? this.#rescore(offers, result) : undefined;
    if (!rescoring) this.#decide(run, offers, startedMs);
    else
      void rescoring.then((rescored) => this.#step(() => this.#decide(run, rescored.offers, startedMs, rescored.log)));
  }

  #rescore(offers: Offer[], own: ToolResult): Promise<{ offers: Offer[]; log?: JsonObject }> | undefined {
    const {
      flow: { current: flow },
      rescorer,
    } = this.#serving.setup;
    if (!rescorer || !flow.arbiter) return undefined;
    const { conversation, call } = this.open;
    const earlier = conversation.isCrowd ? [{ ...call, result: own }] : conversation.calls;
    const answered = this.#lookups.flatMap(({ offer: { tool, args }, result }) =>
      result ? { tool, args, result } : [],
    );
    const waitMs = Math.ceil(ARBITER_SHARE * Math.max(0, this.#deadlineMs - performance.now()));
    const input: RescoringInput = {
      flow,
      offers,
      said: conversation.said,
      calls: [...earlier, ...answered],
      signal: AbortSignal.timeout(waitMs),
    };
    const rescoring = rescorer(input).catch(() => ({ offers }));
    return within(ARBITER_OVERRUN * waitMs, rescoring).then((inTime) => (inTime ? rescoring : { offers }));
  }

  #decide(run: Run, offers: Offer[], startedMs: number, arbiter?: JsonObject): void {
    const { log, requests, resting, shadow } = this.#serving;
    const decision = run.decide(offers);
    const ms = performance.now() - startedMs;
    this.#rounds++;
    if (shadow) this.#pretended = decision.lookups;
    else {
      for (const offer of decision.lookups) {
        const lookup = new Lookup(offer, decision.round, this.open, requests, {
          onSettled: (settled) => this.#step(() => this.#settle(run, settled)),
          onInterruption: (tool) => resting.retire(tool),
        });
        this.#lookups.push(lookup);
        log?.sent(offer, lookup.id);
      }
    }
    log?.decided(this.open, decision, ms, arbiter);
    if (shadow || decision.lookups.length === 0) this.#end("done");
  }

  #settle(run: Run, { offer, result }: Lookup): void {
    run.settle(offer, result);
    if (this.#lookups.every(({ ms }) => ms !== undefined)) this.#nextRound();
  }

  #end(how: "done" | "deadline" | "overtaken" | "cancelled" | "fault"): void {
    if (this.#over) return;
    this.#over = true;
    clearTimeout(this.#timer);
    const { session, requests } = this.#serving;
    const finished = guarded("adding lookups", () => this.#finishRun(how === "done" || how === "deadline"));
    this.#serving.forget(this);
    if (how !== "cancelled" && this.#frame) session.relay.toHost(finished?.frame ?? this.#frame);
    guarded("logging lookups", () => {
      if (finished?.frame) {
        session.onDelivery?.(this.open.request.id, finished.outcome.delivered);
        session.record("proxy", finished.frame);
      }
      for (const { id } of this.#lookups) requests.cancel(id, "the result that was to carry it has gone");
      if (how === "done" || how === "deadline") this.#serving.noteOutcome(this, this.#lookups, finished?.outcome);
      this.#log(finished?.outcome, how === "overtaken" || how === "cancelled" ? how : "unanswered");
    });
  }

  #finishRun(delivers: boolean): { outcome: Outcome; frame?: Frame } | undefined {
    if (!this.#plan) return undefined;
    const { run, carrier } = this.#plan;
    if (this.#serving.shadow) return void run.pretend();
    if (!delivers) return void run.abandon();
    const outcome = run.finish();
    const lookups = outcome.delivered.map(({ offer, result }) => ({ call: offer, text: result.text }));
    return { outcome, frame: lookups.length > 0 ? carrier.carrying(appendixText(lookups)) : undefined };
  }

  #log(outcome: Outcome | undefined, otherwise: "overtaken" | "cancelled" | "unanswered"): void {
    if (this.#rounds === 0) return;
    const made = this.#lookups.map(({ offer: { tool, key, chance }, id, round, result, loss, ms }) => {
      const delivered = outcome?.delivered.some(({ offer }) => offer.key === key) === true;
      const why = loss ?? outcome?.omitted.find(({ offer }) => offer.key === key)?.why ?? otherwise;
      return {
        tool,
        request: id,
        round,
        chance,
        delivered,
        why: delivered ? undefined : why,
        chars: result?.text.length,
        ms,
      };
    });
    this.#serving.log?.ran(this.open, {
      rounds: this.#rounds,
      lookups: [...made, ...this.#pretended.map(({ tool, chance }) => ({ tool, round: 0, chance, delivered: false }))],
      delivery: outcome?.delivered.length ? this.#plan?.carrier.delivery : undefined,
      held_ms: this.#serving.shadow ? 0 : performance.now() - this.#heldMs,
    });
  }
}
