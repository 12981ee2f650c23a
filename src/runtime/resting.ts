/** Lookups made for one result count once, so that one brief outage pauses no tool. */
const BAD_RUNS_BEFORE_REST = 3;
const FIRST_REST_MS = 60_000;
const LONGEST_REST_MS = 15 * 60_000;

/** Leaves a tool alone for a while when its lookups keep failing, since each such run delays the agent for nothing. */
export class Resting {
  readonly #tools = new Map<string, { badRuns: number; untilMs: number }>();
  readonly #warn: (text: string) => void;

  constructor(warn: (text: string) => void) {
    this.#warn = warn;
  }

  isResting(tool: string): boolean {
    return Date.now() < (this.#tools.get(tool)?.untilMs ?? 0);
  }

  /** Tells how a tool's lookups for one result went: `worked` if any of them did. */
  noteRun(tool: string, worked: boolean): void {
    if (this.isResting(tool)) return;
    const badRuns = worked ? 0 : (this.#tools.get(tool)?.badRuns ?? 0) + 1;
    const restMs =
      badRuns < BAD_RUNS_BEFORE_REST
        ? 0
        : Math.min(FIRST_REST_MS * 2 ** (badRuns - BAD_RUNS_BEFORE_REST), LONGEST_REST_MS);
    this.#tools.set(tool, { badRuns, untilMs: restMs && Date.now() + restMs });
    if (restMs > 0) this.#warn(`lookups of ${tool} keep failing or timing out, so it rests for ${restMs / 1000} s`);
  }

  retire(tool: string): void {
    if (this.#tools.get(tool)?.untilMs === Number.POSITIVE_INFINITY) return;
    this.#tools.set(tool, { badRuns: 0, untilMs: Number.POSITIVE_INFINITY });
    this.#warn(
      `a lookup of ${tool} made the server ask the user something, so it is not looked up again in this session`,
    );
  }
}
