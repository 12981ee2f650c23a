import { byText } from "../../../util/text.ts";
import type { Episode } from "../../sessions/episode.ts";

const LONGEST_RUN = 3;
const MAX_RUNS_COUNTED = 50_000;
/** A short run that is nearly always part of a longer one says nothing more than that one. */
const COVERED_SHARE = 0.8;

/** Tools that the agent called one after another, with nothing said between. Repeats of a tool count once. */
export interface ToolSequence {
  tools: string[];
  sessions: number;
}

export class Runs {
  readonly #runs = new Map<string, ToolSequence>();

  add({ steps }: Episode): void {
    const found = new Map<string, string[]>();
    let recent: string[] = [];
    for (const step of steps) {
      if (step.kind !== "calls") recent = [];
      for (const { tool } of step.kind === "calls" ? step.calls : []) {
        if (tool === recent.at(-1)) continue;
        recent = [...recent, tool].slice(-LONGEST_RUN);
        for (let start = 0; start < recent.length - 1; start++)
          found.set(keyOf(recent.slice(start)), recent.slice(start));
      }
    }
    for (const [key, tools] of found) {
      const run = this.#runs.get(key);
      if (run) run.sessions++;
      else if (this.#runs.size < MAX_RUNS_COUNTED) this.#runs.set(key, { tools, sessions: 1 });
    }
  }

  commonest(count: number): ToolSequence[] {
    const covered = new Set<ToolSequence>();
    for (const { tools, sessions } of this.#runs.values()) {
      for (const part of [tools.slice(1), tools.slice(0, -1)]) {
        const shorter = this.#runs.get(keyOf(part));
        if (shorter && sessions >= COVERED_SHARE * shorter.sessions) covered.add(shorter);
      }
    }
    return [...this.#runs.values()]
      .filter((run) => !covered.has(run))
      .sort((a, b) => b.sessions - a.sessions || byText(keyOf(a.tools), keyOf(b.tools)))
      .slice(0, count);
  }
}

const keyOf = (tools: string[]): string => JSON.stringify(tools);
