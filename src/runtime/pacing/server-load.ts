import { RecentMap } from "../../util/recent-map.ts";
import type { LimitsStore } from "./limits.ts";
import { Quota } from "./quota.ts";
import { refusalIn, type ServerResult } from "./refusal.ts";
import { Speed } from "./speed.ts";

/** Lookups may add this share to the time that the agent would have waited for the server anyway. */
export const EXTRA_WAIT_SHARE = 0.05;
/** The most of that which is saved up, or owed. */
const MAX_CREDIT_MS = 2000;
/** A slow call is put down to lookups only if it was sent this soon after them. */
const SLOWING_MS = 10_000;
const MAX_WITHHELD = 1024;

/** What is known of a server's limits. Every connection that a process has to the server shares it. */
export class KnownLimits {
  readonly quota = new Quota();
  readonly speed = new Speed();
  readonly #store: LimitsStore | undefined;

  constructor(store?: LimitsStore) {
    this.#store = store;
  }

  /** Runs `work` on the latest that any process knows, and keeps what it changes. */
  update<Result>(work: () => Result): Result {
    const stored = this.#store?.readIfChanged();
    if (stored) this.quota.restore(stored);
    if (stored) this.speed.restore(stored);
    const result = work();
    this.#store?.write({ ...this.speed.remembered, ...this.quota.remembered });
    return result;
  }
}

/** The work that one running server has in hand. Connections that reach the same one share it. */
export class ServerLoad {
  readonly limits: KnownLimits;
  /** The agent's calls and the lookups that are unanswered. */
  openCalls = 0;
  /** A server that queues calls may go on with the lookups that we gave up until this `performance.now()`. */
  busyUntilMs = 0;
  lastLookupMs = -Infinity;
  /** By key: the lowest chance of each lookup that was withheld. */
  readonly withheldChances = new RecentMap<string, number>(MAX_WITHHELD);
  #creditMs = 0;

  constructor(limits = new KnownLimits()) {
    this.limits = limits;
  }

  /** How many more calls the server would start at once. */
  get freeSlots(): number {
    return performance.now() < this.busyUntilMs ? 0 : Math.max(0, this.limits.speed.atOnce - this.openCalls);
  }

  /** How much waiting the next lookups may cost the agent, beyond what they are expected to save. */
  get creditMs(): number {
    return Math.max(0, this.#creditMs);
  }

  addCredit(ms: number): void {
    this.#creditMs = Math.min(Math.max(this.#creditMs + ms, -MAX_CREDIT_MS), MAX_CREDIT_MS);
  }

  /** One of the agent's calls has been sent. Give its result, if any, to the function that this returns, once. */
  called(tool: string, warn: (text: string) => void): (result?: ServerResult) => void {
    const { quota, speed } = this.limits;
    const sentMs = performance.now();
    const wasFirst = this.openCalls === 0 && sentMs >= this.busyUntilMs;
    this.openCalls++;
    return (result) => {
      this.openCalls--;
      if (!result) return;
      const tookMs = performance.now() - sentMs;
      this.limits.update(() => {
        if (result.failed) return this.noteFailure(result, warn);
        if (wasFirst) this.addCredit(EXTRA_WAIT_SHARE * tookMs);
        const isSlow = speed.noteCall(tool, tookMs, wasFirst && this.openCalls === 0);
        const warning = isSlow && sentMs - this.lastLookupMs < SLOWING_MS && quota.noteSlowing();
        if (warning) warn(warning);
      });
    };
  }

  noteFailure(result: ServerResult, warn: (text: string) => void): void {
    const refusal = refusalIn(result);
    const warning = refusal && this.limits.quota.noteRefusal(refusal.waitMs);
    if (warning) warn(warning);
  }
}
