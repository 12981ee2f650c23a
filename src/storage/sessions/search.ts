import { stringifyJson } from "../../core/json/json.ts";
import { callsOf, type Episode } from "../../core/sessions/episode.ts";
import { searchableTexts } from "../../core/sessions/mentions.ts";

/** Bounds the memory of the index: 10,000 sessions take at most 160 million characters. */
const MAX_SEARCH_CHARS = 16_000;
const MAX_SCANNED_CHARS = 256_000;
const TERM = /[^\s"\\{}[\],:]+/g;

export const termsOf = (text: string): string[] => text.toLowerCase().match(TERM) ?? [];

/** The distinct words by which a session is found. What was said and asked comes before what was answered. */
export function searchTextOf(episode: Episode, labels: string[]): string {
  const calls = callsOf(episode).flatMap((call) => [call, ...(call.lookups ?? [])]);
  const texts = [
    ...labels,
    ...calls.map(({ tool }) => tool),
    ...episode.steps.map((step) => ("text" in step ? (step.text ?? "") : "")),
    ...calls.map(({ args }) => stringifyJson(args)),
    ...calls.flatMap(({ result }) => (result ? searchableTexts(result) : [])),
  ];
  const terms = new Set<string>();
  let room = MAX_SEARCH_CHARS;
  for (const text of texts) {
    if (room <= 1) break;
    for (const term of termsOf(text.slice(0, MAX_SCANNED_CHARS))) {
      if (terms.has(term) || term.length >= room) continue;
      terms.add(term);
      room -= term.length + 1;
    }
  }
  return [...terms].join(" ");
}
