import { RecentMap } from "../../../util/recent-map.ts";
import { Background, type Result } from "./background.ts";
import type { Tasks } from "./thread.ts";

const KEPT_RESULTS = 64;

/** Replays and comparisons, on a thread of their own. One that was already asked for is not done again. */
export class Analyst {
  readonly #thread = new Background();
  readonly #results = new RecentMap<string, { version: string; result: Promise<unknown> }>(KEPT_RESULTS);

  /**
   * @param subject what is analysed, such as a flow's path
   * @param version differs whenever the result may
   */
  run<Name extends keyof Tasks>(
    { subject, version }: { subject: string; version: string },
    task: Name,
    ...args: Parameters<Tasks[Name]>
  ): Promise<Result<Name>> {
    const key = `${task} ${subject}`;
    const known = this.#results.get(key);
    if (known?.version === version) return known.result as Promise<Result<Name>>;
    const result = this.#thread.run(task, ...args);
    this.#results.set(key, { version, result });
    result.catch(() => this.#results.delete(key));
    return result;
  }
}
