import { groupBy, sumOf } from "../../util/collections.ts";
import { RecentMap } from "../../util/recent-map.ts";
import type { ServerLimits } from "./limits.ts";

/** A quicker call counts as free: its time is mostly noise, and nothing beside a model's turn. */
const QUICK_MS = 80;
const SAMPLES = 5;
const MAX_TOOLS = 1024;
/** A call is far slower than usual when it takes this many times as long, and this much longer. */
const SLOWED = { times: 4, ms: 1000 };
/**
 * A round shows a queue when the server did under this share of it at once. Calls differ in length by themselves, so
 * the first sign must be clearer than later ones, unless it cost the deadline.
 */
const QUEUED_SHARE = { first: 0.45, later: 0.55 };
/** After this many rounds held back, one round tries twice as many calls at once, in case the limit was wrong or has gone. */
const ROUNDS_BEFORE_PROBE = 50;
const MAX_AT_ONCE = 16;

/** A lookup that was sent. Its times count from the start of its round. */
export interface Timing {
  tool: string;
  sentMs: number;
  /** Absent if it was given up. */
  answeredMs?: number;
  failed?: boolean;
}

/** Two digits, so that the stored limits do not change with every call. */
const roughly = (ms: number) => Number(ms.toPrecision(2));

/** How long a server's tools take, and how many calls it works on at once. */
export class Speed {
  readonly #samples = new RecentMap<string, number[]>(MAX_TOOLS);
  #atOnce: ServerLimits["at_once"];

  get atOnce(): number {
    return this.#atOnce?.calls ?? Infinity;
  }

  /** Whether it is time to try twice as many at once. */
  get wantsProbe(): boolean {
    return (this.#atOnce?.rounds ?? 0) >= ROUNDS_BEFORE_PROBE;
  }

  get remembered(): Pick<ServerLimits, "slow_tools" | "at_once"> {
    const tools = [...this.#samples.keys()].sort().map((tool) => ({ tool, ms: roughly(this.costMs(tool)) }));
    return { slow_tools: tools.filter(({ ms }) => ms > 0), at_once: this.#atOnce };
  }

  restore({ slow_tools, at_once }: ServerLimits): void {
    for (const { tool, ms } of slow_tools) if (!this.#samples.has(tool)) this.#samples.set(tool, [ms]);
    this.#atOnce = at_once;
  }

  /** The usual time of a call: 0 if it is quick, or not known yet. */
  costMs(tool: string): number {
    const ms = this.#usualMs(tool) ?? 0;
    return ms < QUICK_MS ? 0 : ms;
  }

  /** Takes the time of a call. Returns true if it was far slower than usual. */
  noteCall(tool: string, ms: number, wasAlone = true): boolean {
    // Beside other calls it may have waited its turn, so its time can only show that the tool has become quicker.
    if (!wasAlone && ms >= (this.#usualMs(tool) ?? 0)) return false;
    const usual = this.#usualMs(tool) ?? Infinity;
    this.#samples.set(tool, [...(this.#samples.get(tool) ?? []), ms].slice(-SAMPLES));
    return ms > Math.max(SLOWED.times * usual, usual + SLOWED.ms);
  }

  /** Learns from a round that ran to its end or to the deadline. `others` calls were open as it began. */
  noteRound(timings: Timing[], elapsedMs: number, others: number, isProbe: boolean): void {
    for (const [tool, own] of groupBy(timings, ({ tool }) => tool)) {
      const first = own.find(({ answeredMs, failed }) => answeredMs !== undefined && !failed);
      const waitedMs = elapsedMs - (own.find(({ answeredMs }) => answeredMs === undefined)?.sentMs ?? elapsedMs);
      if (first?.answeredMs !== undefined) this.noteCall(tool, first.answeredMs - first.sentMs, others === 0);
      // It takes at least as long as we waited.
      else if (waitedMs > (this.#usualMs(tool) ?? 0)) this.noteCall(tool, waitedMs);
    }
    const costs = timings.flatMap(({ tool, failed }) => (failed ? [] : this.costMs(tool)));
    const tried = isProbe ? 2 * this.atOnce : this.atOnce;
    const asked = Math.min(tried - others, sumOf(costs, Number) / Math.max(QUICK_MS, ...costs));
    const done = this.#doneAtOnce(timings);
    const isLater = this.#atOnce || timings.some(({ answeredMs }) => answeredMs === undefined);
    if (done > 0 && done < asked * QUEUED_SHARE[isLater ? "later" : "first"]) {
      this.#atOnce = { calls: Math.max(1, Math.round(done)) + others, rounds: 0 };
    } else if (isProbe) {
      // The next round probes again, until a queue shows.
      const rounds = done > 0 || asked === 0 ? ROUNDS_BEFORE_PROBE : 0;
      this.#atOnce = tried > MAX_AT_ONCE ? undefined : { calls: rounds ? tried : this.atOnce, rounds };
    }
  }

  /** A round had more lookups than the server is thought to take at once. */
  noteHeldBack(): void {
    if (this.#atOnce) this.#atOnce.rounds++;
  }

  /** The lower median, so that one quick call outweighs one that hung. */
  #usualMs(tool: string): number | undefined {
    const sorted = this.#samples.get(tool)?.toSorted((a, b) => a - b);
    return sorted?.[(sorted.length - 1) >> 1];
  }

  /** The most work that was finished per unit of time, at any point of the round. */
  #doneAtOnce(timings: Timing[]): number {
    const answered = timings.flatMap(({ tool, answeredMs }) => (answeredMs ? { tool, answeredMs } : []));
    let [workMs, most] = [0, 0];
    for (const { tool, answeredMs } of answered.sort((a, b) => a.answeredMs - b.answeredMs)) {
      workMs += this.costMs(tool);
      most = Math.max(most, workMs / answeredMs);
    }
    return most;
  }
}
