import type { Random } from "../../util/random.ts";
import { inputThreshold, scaledThreshold } from "../flows/costs.ts";
import type { Objective } from "../flows/objective.ts";
import { serverOf } from "../flows/servers.ts";
import { APPENDIX_MARKER, appendixEntry } from "../sessions/appendix.ts";
import type { ToolResult } from "../sessions/episode.ts";
import type { Tool } from "../sessions/tool.ts";
import type { Space } from "./delivery.ts";
import type { Situation } from "./evidence/facts.ts";
import type { Decision, HandBack, JudgedOffer, Offer, Omission, Outcome, Verdict } from "./offer.ts";
import { type Decider, scoreListing, scoringModeOf } from "./score.ts";
import type { CompiledFlow } from "./state/compiled-flow.ts";
import type { Holding, Memory, Scope } from "./state/memory.ts";
import { jumpsStep } from "./state/steps.ts";
import type { UserRequest } from "./state/user-request.ts";

const MAX_ROUNDS = 12;
const MAX_OFFERS = 400;
const OUTSIZE_FACTOR = 3;
/** About what a lookup's heading and fence add to its result. */
const ENTRY_CHARS = 100;
/** How much longer a host's name for another server's tool can be than ours. */
const HOST_NAME_CHARS = 5;
const DEFAULT_PER_CALL = 12;
const DEFAULT_PER_REQUEST = 60;

export interface SpeculatorOptions {
  /** The tool as the server lists it now. */
  toolOf(name: string): Tool | undefined;
  decider?: Decider;
  /** Replaces the aim that the flow was learned with. */
  optimize?: Objective;
  /** Replaces the threshold that the flow's costs give. */
  threshold?: number;
  perCall?: number;
  perRequest?: number;
  perSession?: number;
  /** Whether a rule of the user's or of the host's keeps this tool from being looked up. */
  isHeldBack?(tool: string): boolean;
  /** Narrows the tools that may be looked up. */
  only?: readonly string[];
  /** Globs of paths that are never passed, beyond the hidden and credential-like ones. */
  excludes?: readonly string[];
  /** Nothing names the conversation, so any call may be another person's. */
  shared?: boolean;
  isResting?(tool: string): boolean;
  explore?: { epsilon: number; random: Random };
}

/** What the runs of one conversation share. */
export interface ConversationState {
  plan: CompiledFlow;
  readonly memory: Memory;
  /** Lookups since the last write that the agent does not hold: under way, failed or too large. None is made twice. */
  readonly claimed: Map<string, Holding>;
  options: SpeculatorOptions;
  lookupsMade: number;
  readonly request: UserRequest;
  writeInFlight(): boolean;
  objection(offer: Offer): Verdict | undefined;
}

/** Where the round loop waits for its driver: to have offers ranked, or to have a decision's lookups made and settled. */
export type Rounds = Generator<{ offers: Offer[] } | { decision: Decision }, undefined, Offer[] | undefined>;

/** What starts a run. */
export interface Trigger {
  site: string;
  failed: boolean;
  scope: Scope;
}

interface Attempt {
  offer: JudgedOffer;
  state: "sent" | "answered" | "kept" | Omission;
  result?: ToolResult;
}

/** The lookups that ride on one result or one message, decided in rounds, since each round's results feed the next. */
export class Run {
  readonly #state: ConversationState;
  readonly #trigger: Trigger;
  readonly #writesAtStart: number;
  readonly #forgottenAtStart: number;
  readonly #attempts: Attempt[] = [];
  readonly #measure: (text: string) => number;
  #spaceLeft: number;
  #round = 0;
  #made = 0;

  constructor(state: ConversationState, trigger: Trigger, { size, measure }: Space) {
    this.#state = state;
    this.#trigger = trigger;
    this.#writesAtStart = state.memory.writes;
    this.#forgottenAtStart = state.memory.timesForgotten;
    this.#measure = measure;
    this.#spaceLeft = size - measure(APPENDIX_MARKER);
  }

  /**
   * The round loop. The runner drives it in real time and replay from a recording, so both make the same lookups.
   * A stop with offers may be answered with the same offers at other chances.
   */
  *rounds(): Rounds {
    for (;;) {
      const offers = this.offers();
      const ranked = offers.length > 0 ? yield { offers } : undefined;
      const decision = this.decide(ranked ?? offers);
      yield { decision };
      if (decision.lookups.length === 0) return undefined;
    }
  }

  /** The calls that the flow could make now: the newest source's first, each list in its own order. */
  offers(): Offer[] {
    this.#takeInAnswers();
    if (this.#obstacle()) return [];
    const { plan, memory, claimed, options } = this.#state;
    const situation: Situation = {
      memory,
      heard: scoringModeOf(plan.flow, memory.user.messages > 0) === "with_conversation",
      carrier: this.#trigger.site,
      holding: (key) => memory.current(key) ?? claimed.get(key),
    };
    const { scope } = this.#trigger;
    const steps = plan.taggers ? memory.visible(scope, this).flatMap((seen) => seen.steps) : [];
    const best = new Map<string, Offer>();
    for (const listing of memory.listings) {
      if (best.size >= MAX_OFFERS) break;
      if (listing.source.owner && listing.source.owner !== this) continue;
      if (scope?.has(listing.source) === false || jumpsStep(plan.flow, listing.rule.lookup.tool, steps)) continue;
      for (const offer of scoreListing(plan.flow, listing, situation, options.decider ?? "reach", options.optimize)) {
        offer.threshold = options.threshold ?? offer.threshold;
        if (offer.chance > (best.get(offer.key)?.chance ?? -1)) best.set(offer.key, offer);
      }
    }
    return [...best.values()];
  }

  /** Chooses this round's lookups. The caller makes them, and settles each. */
  decide(offers: Offer[] = this.offers()): Decision {
    const obstacle = this.#obstacle();
    const judged: JudgedOffer[] = [];
    let expectedChars = 0;
    // An arbiter may have taken a while, in which the agent or another run can have asked for the same calls.
    const open = obstacle
      ? []
      : offers.filter(({ key }) => !this.#state.memory.current(key) && !this.#state.claimed.has(key));
    for (const offer of open.toSorted(likeliestFirst)) {
      const verdict =
        offer.chance < offer.threshold ? "below-threshold" : (this.#limit(offer, expectedChars) ?? "make");
      judged.push(Object.assign(offer, { verdict, propensity: verdict === "make" ? 1 : 0 }));
      if (verdict !== "make") continue;
      expectedChars += this.#expectedChars(offer);
      this.#claim(offer);
    }
    if (this.#round === 0) this.#explore(judged, expectedChars);
    const place = ({ key }: Offer) => open.findIndex((offer) => offer.key === key);
    const lookups = judged.filter(isMade).sort((a, b) => place(a) - place(b));
    for (const offer of lookups) this.#attempts.push({ offer, state: "sent" });
    const unchosen = judged.some(({ verdict }) => verdict.startsWith("over-")) ? "over-budget" : "nothing-chosen";
    const handBack = obstacle ?? (judged.length === 0 ? "nothing-offered" : unchosen);
    return {
      site: this.#trigger.site,
      round: this.#round++,
      offers: judged,
      lookups,
      ...(lookups.length === 0 && { handBack }),
    };
  }

  /** Takes back lookups of a decision that the server cannot be sent now. They may be offered again. */
  withdraw(decision: Decision, verdicts: ReadonlyMap<Offer, Verdict>): void {
    for (const [lookup, verdict] of verdicts) {
      Object.assign(lookup, { verdict, propensity: 0 });
      this.#attempts.splice(
        this.#attempts.findLastIndex(({ offer }) => offer === lookup),
        1,
      );
      this.#state.claimed.delete(lookup.key);
      this.#state.lookupsMade--;
      this.#state.request.lookups--;
      this.#made--;
    }
    decision.lookups = decision.lookups.filter(isMade);
    if (decision.lookups.length === 0) decision.handBack ??= "nothing-chosen";
  }

  /** Gives a lookup's result, or undefined if none came. */
  settle(lookup: Offer, result: ToolResult | undefined): void {
    const attempt = this.#attempts.find(({ offer, state }) => offer.key === lookup.key && state === "sent");
    if (!attempt) return;
    attempt.result = result;
    // The agent is told not to repeat the call, so the text must be all that it would have got.
    const usable = result?.attached === undefined ? "answered" : "not-text";
    attempt.state = !result ? "unanswered" : result.failed ? "failed" : usable;
  }

  /** Ends the run. The agent is taken to hold what this returns as delivered, so send it at once. */
  finish(): Outcome {
    this.#takeInAnswers();
    const { memory, claimed } = this.#state;
    const outcome: Outcome = { delivered: [], omitted: [] };
    for (const { offer, state, result } of this.#attempts.splice(0)) {
      if (state !== "kept" || !result) {
        outcome.omitted.push({
          offer,
          why: state === "sent" || state === "answered" || state === "kept" ? "unanswered" : state,
        });
      } else if (this.#overtaken()) {
        outcome.omitted.push({ offer, why: "overtaken" });
      } else if (memory.current(offer.key)) {
        outcome.omitted.push({ offer, why: "asked-meanwhile" });
      } else {
        outcome.delivered.push({ offer, result });
        memory.hold(offer.key, claimed.get(offer.key) ?? { by: "lookup" });
        claimed.delete(offer.key);
      }
    }
    const held = [...outcome.delivered, ...outcome.omitted.filter(({ why }) => why === "asked-meanwhile")];
    memory.release(this, new Set(held.map(({ offer }) => offer.key)));
    return outcome;
  }

  /** Ends the run with nothing delivered. Its lookups may be offered again. */
  abandon(): void {
    for (const { offer } of this.#attempts.splice(0)) this.#state.claimed.delete(offer.key);
    this.#state.memory.release(this, new Set());
  }

  /** Ends a run in shadow, or one for a sibling to deliver. Its lookups are not offered again before a write. */
  endUndelivered(): void {
    this.#attempts.length = 0;
  }

  #overtaken(): boolean {
    if (this.#state.memory.timesForgotten !== this.#forgottenAtStart) return true;
    return this.#state.memory.writes !== this.#writesAtStart || this.#state.writeInFlight();
  }

  #obstacle(): HandBack | undefined {
    if (this.#trigger.failed) return "call-failed";
    if (this.#overtaken()) return "write-in-flight";
    return this.#round >= MAX_ROUNDS ? "chain-too-long" : undefined;
  }

  #limit(offer: Offer, expectedChars: number): Verdict | undefined {
    const objection = this.#state.objection(offer);
    if (objection) return objection;
    const { perCall = DEFAULT_PER_CALL, perSession = Infinity, ...options } = this.#state.options;
    // A user who set a limit for the whole conversation meant that one, not ours.
    const perRequest = options.perRequest ?? (perSession < Infinity ? perSession : DEFAULT_PER_REQUEST);
    if (this.#made >= perCall) return "over-call-limit";
    if (this.#state.request.lookups >= perRequest) return "over-request-limit";
    if (this.#state.lookupsMade >= perSession) return "over-session-limit";
    return expectedChars + this.#expectedChars(offer) > this.#spaceLeft ? "over-size-budget" : undefined;
  }

  /** On the low side, so that a lookup that might fit is still tried. */
  #expectedChars(offer: Offer): number {
    if (this.#spaceLeft === Infinity) return 0;
    const typical = this.#state.plan.rules.get(offer.binding)?.lookup.result_chars ?? 0;
    return appendixEntry(offer, "").length + typical / 2;
  }

  #claim(offer: Offer): void {
    this.#made++;
    this.#state.claimed.set(offer.key, { by: "lookup", writes: this.#writesAtStart });
    this.#state.lookupsMade++;
    this.#state.request.lookups++;
  }

  /** Now and then makes one of the offers that only the threshold held back, so that its chance can be checked. */
  #explore(judged: JudgedOffer[], expectedChars: number): void {
    const { explore } = this.#state.options;
    if (!explore?.epsilon) return;
    const eligible = judged.filter(
      (offer) => offer.verdict === "below-threshold" && !this.#limit(offer, expectedChars),
    );
    for (const offer of eligible) offer.propensity = explore.epsilon / eligible.length;
    const chosen = explore.random() < explore.epsilon && eligible[Math.floor(explore.random() * eligible.length)];
    if (!chosen) return;
    chosen.verdict = "explore";
    this.#claim(chosen);
  }

  /** A result far larger than was expected may add more input than its chance of saving a turn is worth. */
  #isOutsize({ binding, chance, threshold }: Offer, { text }: ToolResult): boolean {
    const { plan, options } = this.#state;
    const expected = plan.rules.get(binding)?.lookup.result_chars ?? 0;
    if (options.threshold !== undefined || text.length <= OUTSIZE_FACTOR * expected) return false;
    if ((options.optimize ?? plan.flow.costs.optimize) !== "cost")
      return chance < inputThreshold(plan.flow.costs, text.length);
    return chance < scaledThreshold(threshold, (text.length + ENTRY_CHARS) / (expected + ENTRY_CHARS));
  }

  /** In the order of deciding, not of arrival, so that the outcome does not depend on the server's timing. */
  #takeInAnswers(): void {
    const { plan, memory, claimed } = this.#state;
    for (const attempt of this.#attempts) {
      const { offer, state, result } = attempt;
      if (state !== "answered" || !result) continue;
      const chars = this.#measure(appendixEntry(offer, result.text)) + (serverOf(offer.tool) ? HOST_NAME_CHARS : 0);
      attempt.state = chars > this.#spaceLeft || this.#isOutsize(offer, result) ? "too-large" : "kept";
      if (attempt.state === "too-large" || this.#overtaken()) continue;
      this.#spaceLeft -= chars;
      const observation = memory.observe(plan, offer, result, this.#trigger.scope, {
        owner: this,
        chance: offer.chance,
      });
      const claim = claimed.get(offer.key);
      if (claim) claim.phrases = observation?.phrases;
    }
  }
}

const isMade = ({ verdict }: JudgedOffer): boolean => verdict === "make" || verdict === "explore";

/** Stable, so that equal chances keep the order of their list. */
function likeliestFirst(a: Offer, b: Offer): number {
  return b.chance - a.chance;
}
