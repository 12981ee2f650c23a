import type { ServerLimits } from "./limits.ts";

const SECOND_MS = 1000;
const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;
const FIRST_PAUSE_MS = { refused: MINUTE_MS, slowed: 10 * SECOND_MS };
/** A pause that begins within this time of the last one's end is twice as long, up to this. */
const LONGEST_PAUSE_MS = 15 * MINUTE_MS;
/** How long a learned rate holds after the first refusal, the second, and any later one. */
const RATE_DAYS = [1, 7, 30];
/** Lookups take this share of what the agent leaves, since its next conversation may need more. */
const SPARE_SHARE = 0.5;

type Remembered = Pick<ServerLimits, "pause" | "rate" | "lookups_unix_ms">;

/** Keeps lookups from using up the calls that a server allows the agent. */
export class Quota {
  /** The user's own limit on lookups a minute. */
  cap: number | undefined;
  #pause: ServerLimits["pause"];
  #rate: ServerLimits["rate"];
  #lookups: number[] = [];
  readonly #refusals: number[] = [];

  get isPaused(): boolean {
    return Date.now() < (this.#pause?.until_unix_ms ?? 0);
  }

  /** How many lookups may be sent now. */
  get allowance(): number {
    if (this.isPaused) return 0;
    const { per_minute = Infinity, per_second = Infinity } = this.#rateInForce() ?? {};
    const perMinute = Math.min(per_minute, this.cap ?? Infinity);
    const left = (limit: number, ms: number) => (limit < Infinity ? limit - countIn(this.#lookups, ms) : limit);
    return Math.min(left(perMinute, MINUTE_MS), left(per_second, SECOND_MS));
  }

  get remembered(): Remembered {
    const isLimited = this.cap !== undefined || this.#rateInForce() !== undefined;
    return { pause: this.#pause, rate: this.#rate, lookups_unix_ms: isLimited ? this.#lookups : undefined };
  }

  restore({ pause, rate, lookups_unix_ms = this.#lookups }: Remembered): void {
    [this.#pause, this.#rate, this.#lookups] = [pause, rate, lookups_unix_ms];
  }

  noteLookup(): void {
    addNow(this.#lookups);
  }

  /** The server has turned away a call, the agent's or a lookup. Returns a warning if that starts a pause. */
  noteRefusal(waitMs: number | undefined): string | undefined {
    const isFirst = countIn(this.#refusals, MINUTE_MS) === 0;
    addNow(this.#refusals);
    // An agent that uses up the quota by itself shows nothing about how many lookups are too many.
    if (countIn(this.#lookups, MINUTE_MS) > 0) this.#lowerRate(isFirst, waitMs ?? 0);
    return this.#startPause("refused", waitMs);
  }

  /** One of the agent's calls took far longer than usual after lookups. Returns a warning if that starts a pause. */
  noteSlowing(): string | undefined {
    return this.#startPause("slowed");
  }

  #rateInForce(): ServerLimits["rate"] {
    return this.#rate && Date.now() < this.#rate.until_unix_ms ? this.#rate : undefined;
  }

  /** The lookups that passed, less the agent's calls that did not, are what the quota has to spare. */
  #lowerRate(isFirst: boolean, waitMs: number): void {
    const spare = (ms: number) => SPARE_SHARE * Math.max(0, countIn(this.#lookups, ms) - countIn(this.#refusals, ms));
    const { per_minute = Infinity, per_second = Infinity } = this.#rateInForce() ?? {};
    const count = Math.max(1, (this.#rate?.count ?? 0) + Number(isFirst));
    // A longer wait means a longer window, over which the spare calls must last.
    const minutes = Math.max(1, waitMs / MINUTE_MS);
    this.#rate = {
      per_minute: Math.floor(Math.min(per_minute, spare(MINUTE_MS) / minutes)),
      per_second: Math.max(1, Math.floor(Math.min(per_second, spare(SECOND_MS)))),
      until_unix_ms: Date.now() + DAY_MS * (RATE_DAYS[Math.min(count, RATE_DAYS.length) - 1] ?? 1),
      count,
    };
  }

  #startPause(why: "refused" | "slowed", waitMs?: number): string | undefined {
    const { until_unix_ms: lastEnd = 0, count: earlier = 0 } = this.#pause ?? {};
    const wasPaused = this.isPaused;
    const count = wasPaused ? earlier : Date.now() < lastEnd + LONGEST_PAUSE_MS ? earlier + 1 : 1;
    const ms = waitMs ?? Math.min(FIRST_PAUSE_MS[why] * 2 ** (count - 1), LONGEST_PAUSE_MS);
    if (Date.now() + ms > lastEnd) this.#pause = { why, until_unix_ms: Date.now() + ms, count };
    const cause = why === "refused" ? "refused a call for its rate limit" : "slowed down after lookups";
    return wasPaused ? undefined : `the server ${cause}, so lookups pause for ${Math.ceil(ms / SECOND_MS)} s`;
  }
}

/** `times` is in order. */
function countIn(times: number[], lastMs: number): number {
  const since = Date.now() - lastMs;
  return times.length - 1 - times.findLastIndex((time) => time <= since);
}

function addNow(times: number[]): void {
  const now = Date.now();
  while ((times[0] ?? now) <= now - MINUTE_MS) times.shift();
  times.push(now);
}
