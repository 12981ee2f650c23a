import type { Offer, Verdict } from "../../core/predict/offer.ts";
import { sumOf } from "../../util/collections.ts";
import type { ServerResult } from "./refusal.ts";
import { EXTRA_WAIT_SHARE, type ServerLoad } from "./server-load.ts";
import type { Timing } from "./speed.ts";

/** A lookup is sent only if it would meet the deadline when it takes this many times as long as usual. */
const MARGIN = 1.15;
/** From this chance on, a lookup is taken to be one that the agent would have waited for anyway. */
const NEAR_CERTAIN = 0.85;
/** The longest that a server is taken to go on with lookups that we gave up. */
const MAX_BACKLOG_MS = 60_000;

/**
 * Sends one round's lookups no faster than the server can take them. Those that it cannot start yet wait here, where
 * they can be dropped, and not in its own queue, where the agent's next call would wait behind them.
 */
export class PacedRound {
  /** The lookups that are not to be made, and why. */
  readonly withheld = new Map<Offer, Verdict>();
  readonly #load: ServerLoad;
  readonly #startMs = performance.now();
  readonly #leftMs: number;
  readonly #others: number;
  readonly #waiting: Offer[];
  readonly #timings = new Map<Offer, Timing>();
  /** The calls that it sends at once beyond the server's known limit, to see whether that still holds. */
  #probeSlots = 0;
  #open = 0;

  /** `leftMs` is the time to the deadline. */
  constructor(load: ServerLoad, lookups: Offer[], leftMs: number) {
    this.#load = load;
    this.#leftMs = leftMs;
    this.#others = load.openCalls;
    const chosen = load.limits.update(() => this.#choose(lookups));
    for (const offer of this.withheld.keys()) load.withheldChances.set(offer.key, this.#chanceOf(offer));
    this.#waiting = chosen.length > load.freeSlots ? chosen : lookups.filter((offer) => chosen.includes(offer));
  }

  /** Whether every lookup that was sent has been answered. */
  get isIdle(): boolean {
    return this.#open === 0;
  }

  /** The lookups to send now: at the start, and after each answer. */
  take(): Offer[] {
    const { quota, speed } = this.#load.limits;
    const [next] = this.#waiting;
    const sentMs = this.#elapsedMs();
    const isLate = this.#timings.size > 0 && next && sentMs + MARGIN * speed.costMs(next.tool) > this.#leftMs;
    if (!next || isLate) return [];
    const taken = this.#waiting.splice(
      0,
      Math.min(this.#load.freeSlots + (this.#timings.size === 0 ? this.#probeSlots : 0), quota.allowance),
    );
    this.#load.limits.update(() => taken.forEach(() => void quota.noteLookup()));
    for (const offer of taken) this.#timings.set(offer, { tool: offer.tool, sentMs });
    if (taken.length > 0) this.#load.lastLookupMs = performance.now();
    this.#addOpen(taken.length);
    return taken;
  }

  answered(offer: Offer, result: ServerResult | undefined, warn: (text: string) => void): void {
    Object.assign(this.#timings.get(offer) ?? {}, { answeredMs: this.#elapsedMs(), failed: result?.failed ?? true });
    this.#addOpen(-1);
    if (result?.failed) this.#load.limits.update(() => this.#load.noteFailure(result, warn));
  }

  /** Gives up what is open. Unless the round was `cutShort` before its deadline, its times tell about the server. */
  end(cutShort: boolean): void {
    const load = this.#load;
    const { speed } = load.limits;
    const timings = [...this.#timings.values()];
    const elapsedMs = Math.max(0, ...timings.map(({ answeredMs }) => answeredMs ?? this.#elapsedMs()));
    this.#addOpen(-this.#open);
    if (!cutShort) load.limits.update(() => speed.noteRound(timings, elapsedMs, this.#others, this.#probeSlots > 0));
    const backlogMs = sumOf(timings, ({ tool, answeredMs }) => (answeredMs === undefined ? speed.costMs(tool) : 0));
    const busyMs = Math.min(backlogMs / speed.atOnce, MAX_BACKLOG_MS);
    load.busyUntilMs = Math.max(load.busyUntilMs, performance.now() + busyMs);
    const useful = [...this.#timings].flatMap(([offer, { failed }]) => (failed === false && !cutShort ? offer : []));
    if (timings.some(({ tool }) => speed.costMs(tool) > 0)) load.addCredit(this.#worthMs(useful) - elapsedMs);
  }

  /** The likeliest lookups that fit the quota and the deadline, and that are worth the wait. */
  #choose(lookups: Offer[]): Offer[] {
    const { creditMs, limits } = this.#load;
    const { allowance } = limits.quota;
    const { atOnce, wantsProbe } = limits.speed;
    if (lookups.length > this.#load.freeSlots) limits.speed.noteHeldBack();
    const isProbe = wantsProbe && this.#load.freeSlots === atOnce && Math.min(lookups.length, allowance) > atOnce;
    this.#probeSlots = isProbe ? atOnce : 0;
    const freeSlots = this.#load.freeSlots + this.#probeSlots;
    const chosen: Offer[] = [];
    for (const offer of lookups.toSorted((a, b) => this.#chanceOf(b) - this.#chanceOf(a))) {
      const durationMs = MARGIN * this.#durationMs([...chosen, offer], freeSlots);
      // A probe is kept small, since it will most likely be queued.
      const isFull = isProbe ? chosen.length >= freeSlots : freeSlots === 0;
      if (chosen.length >= allowance) this.withheld.set(offer, "over-rate-limit");
      else if (isFull || (durationMs > 0 && durationMs > this.#leftMs)) this.withheld.set(offer, "too-slow");
      else chosen.push(offer);
    }
    while (this.#durationMs(chosen, freeSlots) > this.#worthMs(chosen) + creditMs) {
      const dearest = chosen.findLastIndex(({ tool }) => limits.speed.costMs(tool) > 0);
      for (const offer of chosen.splice(dearest, 1)) this.withheld.set(offer, "too-slow");
    }
    if (chosen.length <= atOnce) this.#probeSlots = 0;
    return chosen;
  }

  /** How long these take when each starts as soon as one of the slots is free. */
  #durationMs(lookups: Offer[], slots: number): number {
    const ends: number[] = [];
    for (const { tool } of lookups) {
      const startMs = ends.length < slots ? 0 : (ends.sort((a, b) => b - a).pop() ?? 0);
      ends.push(startMs + this.#load.limits.speed.costMs(tool));
    }
    return Math.max(0, ...ends);
  }

  /** The wait that these may cost: the time that the agent is expected to spend on them itself, and a share more. */
  #worthMs(lookups: Offer[]): number {
    const expectedMs = (offer: Offer) => this.#chanceOf(offer) * this.#load.limits.speed.costMs(offer.tool);
    return (1 + EXTRA_WAIT_SHARE) * sumOf(lookups, expectedMs);
  }

  /** A flow learns chances for offers that are made at once. One that waits moves up its list, and looks likelier than it is. */
  #chanceOf({ key, chance }: Offer): number {
    const lowest = Math.min(chance, this.#load.withheldChances.get(key) ?? 1);
    return lowest < NEAR_CERTAIN ? lowest : 1;
  }

  #addOpen(count: number): void {
    this.#open += count;
    this.#load.openCalls += count;
  }

  #elapsedMs(): number {
    return performance.now() - this.#startMs;
  }
}
