import { stringifyJson } from "../json/json.ts";
import type { Call } from "./episode.ts";

/** The first line of the block that carries our lookups to the agent. */
export const APPENDIX_MARKER = "--- Also looked up automatically (current results; no need to repeat these calls) ---";

/** The key under which `structuredContent` carries the same block, for hosts that show the model nothing else. */
export const APPENDIX_KEY = "stretto_lookups";

/** A fence's number has six digits, so that a lookup's size is known before the number is drawn. */
export const FENCE_NUMBERS = { from: 100_000, to: 900_000 };

export interface AppendedLookup {
  call: Call;
  text: string;
}

/** Always one line, whatever a server named its tool. */
export function appendixHeading({ tool, args }: Call): string {
  return `${/^[^\s"]+$/.test(tool) ? tool : JSON.stringify(tool)} ${stringifyJson(args)}:`;
}

/** One lookup's part of the block, with the newline that leads it. */
export function appendixEntry(call: Call, text: string, fence = FENCE_NUMBERS.from): string {
  return `\n${appendixHeading(call)}\n<result-${fence}>\n${text}\n</result-${fence}>`;
}

/**
 * The lookups, to follow any heading. Each text stands whole between two tags, whose number is the first from `fence`
 * on that no text holds. For a model, draw `fence` at random, so that a text cannot hold a look-alike either.
 */
export function fencedLookups(lookups: AppendedLookup[], fence = FENCE_NUMBERS.from): string {
  const tags = lookups.flatMap(({ call, text }) => (appendixHeading(call) + text).match(/result-\d+/g) ?? []);
  const taken = new Set(tags);
  let unused = fence;
  while (taken.has(`result-${unused}`)) unused++;
  return lookups.map(({ call, text }) => appendixEntry(call, text, unused)).join("");
}

export function appendixText(lookups: AppendedLookup[], fence?: number): string {
  return APPENDIX_MARKER + fencedLookups(lookups, fence);
}
