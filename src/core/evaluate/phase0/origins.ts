import { addTo, entryOf, sumOf } from "../../../util/collections.ts";
import { byText } from "../../../util/text.ts";
import { type Episode, shownIn } from "../../sessions/episode.ts";
import { lastPathPart, mentions, scalarsOf, searchableTexts } from "../../sessions/mentions.ts";

/** How far back a value is looked for, so that the work grows only with a session's length. */
const MAX_TEXTS_SEARCHED = 100;
const MAX_VALUES_CHECKED = 32;

/** How often an argument's value stood in an earlier result, else in the user's words, else in neither. */
type OriginCounts = Record<"result" | "user" | "agent", number>;

interface Tally extends OriginCounts {
  tool: string;
  argument: string;
  /** How often each tool's results held the value. */
  sources: Map<string, number>;
}

/** Counts where the values of the agent's arguments had appeared before. */
export class Origins {
  readonly #tallies = new Map<string, Tally>();

  add({ steps }: Episode): void {
    const results: { tool: string; text: string }[] = [];
    const said: { text: string }[] = [];
    for (const step of steps) {
      if (step.kind === "user") said.push({ text: step.text.toLowerCase() });
      for (const { tool, args } of step.kind === "calls" ? step.calls : []) {
        for (const [argument, value] of Object.entries(args)) {
          const values = scalarsOf(value).slice(0, MAX_VALUES_CHECKED);
          const source = holderOf(values, results)?.tool;
          const tally = this.#tallyOf(tool, argument);
          tally[source !== undefined ? "result" : holderOf(values, said) ? "user" : "agent"]++;
          if (source !== undefined) addTo(tally.sources, source);
        }
      }
      for (const { tool, result } of shownIn(step)) {
        if (result && !result.failed) results.push({ tool, text: searchableTexts(result).join("\n").toLowerCase() });
      }
    }
  }

  /** The most used first, each with its commonest source. */
  arguments() {
    const rows = [...this.#tallies.values()].map(({ sources, ...row }) => {
      const [commonest] = [...sources].sort(([a, m], [b, n]) => n - m || byText(a, b));
      return { ...row, source: commonest?.[0] };
    });
    return rows.sort((a, b) => usesOf(b) - usesOf(a) || byText(a.tool, b.tool) || byText(a.argument, b.argument));
  }

  totals(): OriginCounts {
    const total = (origin: keyof OriginCounts) => sumOf(this.#tallies.values(), (tally) => tally[origin]);
    return { result: total("result"), user: total("user"), agent: total("agent") };
  }

  #tallyOf(tool: string, argument: string): Tally {
    const empty = () => ({ tool, argument, result: 0, user: 0, agent: 0, sources: new Map() });
    return entryOf(this.#tallies, JSON.stringify([tool, argument]), empty);
  }
}

export const usesOf = ({ result, user, agent }: OriginCounts): number => result + user + agent;

/** The latest text that holds the first value, provided that each of the values is in some text. */
function holderOf<Holder extends { text: string }>(values: string[], all: Holder[]): Holder | undefined {
  const recent = all.slice(-MAX_TEXTS_SEARCHED);
  const holders = values.map((written) => {
    const value = written.toLowerCase();
    return recent.findLast(({ text }) => mentions(text, value) || mentions(text, lastPathPart(value)));
  });
  return holders.every(Boolean) ? holders[0] : undefined;
}
