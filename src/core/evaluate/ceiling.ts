import { isJsonObject, type Json } from "../json/json.ts";
import { inEpoch, type Recording } from "../replay/recording.ts";
import type { Simulation } from "../replay/simulate.ts";
import { searchableTexts } from "../sessions/mentions.ts";

/** How far back a value is looked for, so that the work grows only with a session's length. */
const MAX_RESULTS_SEARCHED = 200;
const MAX_SPLITS = 6;

function scalarTexts(value: Json): string[] {
  if (Array.isArray(value)) return value.flatMap(scalarTexts);
  return isJsonObject(value) ? Object.values(value).flatMap(scalarTexts) : [String(value).toLowerCase()];
}

/**
 * The turns that only make new reads and follow an earlier call, by their position in the recording. Those marked true
 * make up the ceiling: each argument occurs in an earlier call or result, whole or as two parts of a path. With
 * `onPrompt`, a message of the user's counts as a result. A call that a flow offered in `played` counts too, so that
 * constants and the like can never take a flow's saving over the ceiling.
 */
export function readTurns({ entries }: Recording, onPrompt = false, played?: Simulation): Map<number, boolean> {
  const turns = new Map<number, boolean>();
  const offered = played ? offeredCalls(played) : new Set<string>();
  const seen: string[] = [];
  const occurs = (text: string) => seen.findLast((earlier) => earlier.includes(text)) !== undefined;
  const isKnown = (text: string) => occurs(text) || splitsOf(text).some((parts) => parts.every(occurs));
  for (const [index, entry] of entries.entries()) {
    if (onPrompt && entry.kind === "user") seen.push(entry.text.toLowerCase());
    if (!("calls" in entry)) continue;
    const { calls } = entry;
    const onlyReads = entry.kind === "calls" && !entry.needed && calls.length > 0 && calls.every(({ fresh }) => fresh);
    if (onlyReads && seen.length > 0) {
      const notOffered = calls.filter(({ key }) => !offered.has(`${index} ${key}`));
      turns.set(index, notOffered.flatMap(({ args }) => scalarTexts(args)).every(isKnown));
    }
    for (const { args, result } of calls) {
      const texts = !result || result.failed ? [] : [...searchableTexts(result), ...scalarTexts(args)];
      seen.push(texts.join("\n").toLowerCase());
    }
    seen.splice(0, seen.length - MAX_RESULTS_SEARCHED);
  }
  return turns;
}

function splitsOf(text: string): string[][] {
  const separators = [...text.matchAll(/[/\\:]/g)].slice(-MAX_SPLITS);
  return separators.map(({ index }) => [text.slice(0, index), text.slice(index + 1)]);
}

/** The agent's calls that some binding gave, each as its turn's position and its key. */
function offeredCalls({ decisions, played }: Simulation): Set<string> {
  const offers = new Set(
    decisions.flatMap(({ decision, epoch }) => decision.offers.map(({ key }) => inEpoch(epoch, key))),
  );
  return new Set(
    played.flatMap(({ position, calls }) =>
      calls.filter(({ epoch, key }) => offers.has(inEpoch(epoch, key))).map(({ key }) => `${position} ${key}`),
    ),
  );
}
