// What lookups do to the amount that the model reads. Every turn reads all that came before it.
import { sumOf } from "../../util/collections.ts";
import type { Recording } from "../replay/recording.ts";

/** For the system prompt and the tool list, which no session holds. It is on the low side, to be careful. */
const PROMPT_CHARS = 12_000;

/** The size of an unused result that adds as much input, over the turns that follow it, as a saved turn spares. */
export function turnChars(recordings: Recording[]): number {
  let [context, turnsLeft] = [0, 0];
  for (const { entries } of recordings) {
    let chars = PROMPT_CHARS;
    let left = entries.filter(({ kind }) => kind === "calls" || kind === "reply").length;
    for (const entry of entries) {
      if (entry.kind === "calls" && entry.calls.some(({ fresh }) => fresh)) {
        context += chars;
        turnsLeft += left;
      }
      if (entry.kind === "calls" || entry.kind === "reply") left--;
      if ("text" in entry) chars += entry.text.length;
      if ("calls" in entry) chars += sumOf(entry.calls, ({ key, result }) => key.length + (result?.text.length ?? 0));
    }
  }
  return Number((turnsLeft > 0 ? context / turnsLeft : PROMPT_CHARS).toPrecision(2));
}
