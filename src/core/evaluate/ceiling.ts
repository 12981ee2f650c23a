import { isJsonObject, type Json } from "../json/json.ts";
import type { Recording } from "../replay/recording.ts";
import { searchableTexts } from "../sessions/mentions.ts";

/** How far back a value is looked for, so that the work grows only with a session's length. */
const MAX_RESULTS_SEARCHED = 200;

function scalarTexts(value: Json): string[] {
  if (Array.isArray(value)) return value.flatMap(scalarTexts);
  return isJsonObject(value) ? Object.values(value).flatMap(scalarTexts) : [String(value).toLowerCase()];
}

/**
 * The turns that only make new reads and follow an earlier call, by their position in the recording. Each is marked true if
 * all its arguments occur in the text of earlier results. Those make up the ceiling. With `onPrompt`, a message of
 * the user's counts as a result.
 */
export function readTurns({ entries }: Recording, onPrompt = false): Map<number, boolean> {
  const turns = new Map<number, boolean>();
  const results: string[] = [];
  const occurs = (text: string) => results.findLast((result) => result.includes(text)) !== undefined;
  for (const [index, entry] of entries.entries()) {
    if (onPrompt && entry.kind === "user") results.push(entry.text.toLowerCase());
    if (!("calls" in entry)) continue;
    const { calls } = entry;
    const onlyReads = entry.kind === "calls" && !entry.needed && calls.length > 0 && calls.every(({ fresh }) => fresh);
    const values = () => calls.flatMap(({ args }) => scalarTexts(args));
    if (onlyReads && results.length > 0) turns.set(index, values().every(occurs));
    for (const { result } of calls) {
      results.push(!result || result.failed ? "" : searchableTexts(result).join("\n").toLowerCase());
    }
    results.splice(0, results.length - MAX_RESULTS_SEARCHED);
  }
  return turns;
}
