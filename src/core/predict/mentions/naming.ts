import { countEach } from "../../../util/collections.ts";
import { isJsonObject, type Json } from "../../json/json.ts";
import type { Match } from "../../json/path.ts";
import { valuesIn } from "../../json/values.ts";
import { MAX_PHRASE_CHARS, type Phrase, phraseOf, type Speech, stemsOf } from "./speech.ts";

const MAX_LABELS = 24;
const MAX_LABEL_WORDS = 8;

/** The ways in which someone could pick out one record of a list. */
export interface Handles {
  /** The values that the call would pass. */
  values: Phrase[];
  /** The record's other text fields, where they set it apart from the rest of the list. */
  labels: Phrase[];
  /** Single words of those fields that set it apart. */
  words: string[];
}

/** How a record was named, the strongest way first. */
export const NAMINGS = ["value", "label", "word", "none"] as const;
export type Naming = (typeof NAMINGS)[number];

/** Named by its value or a whole label, not just by a word. */
export const isOutright = (naming: Naming | undefined): boolean => naming === "value" || naming === "label";

function labelsOf(values: string[], place: Match | undefined): string[] {
  if (!place) return [];
  const { record, recordKey } = place;
  const fields = isJsonObject(record) ? Object.values(record).slice(0, MAX_LABELS) : [record];
  const texts = [recordKey, ...fields].filter((field) => typeof field === "string");
  return [...new Set(texts.filter((text) => !values.includes(text)))];
}

/** The handles of each record of a list. */
export function handlesOf(records: { values: Json[]; place?: Match }[]): Handles[] {
  const values = records.map((record) => valuesIn(record.values, MAX_LABELS));
  const labels = records.map((record, i) => labelsOf(values[i] ?? [], record.place));
  const words = labels.map((texts, i) => {
    const short = [...texts, ...(values[i] ?? [])]
      .filter(({ length }) => length <= MAX_PHRASE_CHARS)
      .map(stemsOf)
      .filter((stems) => stems.length <= MAX_LABEL_WORDS);
    return [...new Set(short.flat())];
  });
  const setsApart = (lists: string[][]) => {
    const counts = countEach(lists.flat());
    return (item: string) => records.length === 1 || (counts.get(item) ?? 0) < records.length;
  };
  const [labelSetsApart, wordSetsApart] = [setsApart(labels), setsApart(words)];
  return records.map((_, i) => ({
    values: (values[i] ?? []).map(phraseOf),
    labels: (labels[i] ?? []).filter(labelSetsApart).map(phraseOf),
    words: (words[i] ?? []).filter(wordSetsApart),
  }));
}

export function namingOf({ values, labels, words }: Handles, speech: Speech): Naming {
  if (values.length > 0 && values.every((phrase) => speech.said(phrase))) return "value";
  if (labels.some((phrase) => speech.said(phrase))) return "label";
  return words.some((word) => speech.has(word)) ? "word" : "none";
}

/** The matches that were named by their value or a label, unless that is all of them. */
export function namedMatches(matches: Match[], speech: Speech): Match[] {
  const handles = handlesOf(matches.map((place) => ({ values: [place.value], place })));
  const named = matches.filter((_, i) => isOutright(handles[i] && namingOf(handles[i], speech)));
  return named.length < matches.length ? named : [];
}
