import { byText } from "../base/text.ts";
import type { Census, Rules } from "./census.ts";
import type { Lexicon } from "./lexicon.ts";
import type { Term } from "./terms.ts";
import { fieldWords } from "./tokens.ts";

/** Counts of distinct values. */
export interface FieldSummary {
  field: string;
  hashed: number;
  kept: number;
}

const PERSONAL =
  /\b(?:name|(?:user|first|last|sur|full|nick)name|e ?mail|phone|address\d?|street|zip|post(?:al|code)|dob|birth(?:day|date)?|passport|licen[cs]e|ip|(?:user|customer|client|member|account|patient|employee|person|card|payment(?: method)?) ids?|user|sender|recipients?|author|owner|assignee)\b/;
/** Stands for the fields whose own names are hashed. */
const HASHED_NAMES = "(hashed names)";

/** What became of each field's values, the largest field first. It holds no value, and no name that was hashed. */
export function summarize(census: Census, lexicon: Lexicon): FieldSummary[] {
  const merged = new Map<string, Set<Term>>();
  for (const [key, { values }] of census.fields) {
    const field = lexicon.inKey(key).length > 0 ? HASHED_NAMES : key;
    const all = merged.get(field) ?? new Set();
    for (const term of values) all.add(term);
    if (all.size > 0) merged.set(field, all);
  }
  return [...merged]
    .map(([field, values]) => {
      const hashed = [...values].filter((term) => lexicon.isHashed(term)).length;
      return { field, hashed, kept: values.size - hashed };
    })
    .sort((a, b) => b.hashed + b.kept - (a.hashed + a.kept) || byText(a.field, b.field));
}

/** The fields that are named like personal data and of which some value was kept. */
export function looksPersonal(fields: FieldSummary[]): string[] {
  return fields.filter(({ field, kept }) => kept > 0 && PERSONAL.test(fieldWords(field))).map(({ field }) => field);
}

export interface UnmatchedField {
  name: string;
  near: string[];
}

const MAX_NEAR_MATCHES = 4;

/** The names in the rules that no session has as a key, each with the keys that it may have meant. */
export function unmatchedFields(census: Census, { hashFields, countBy }: Rules): UnmatchedField[] {
  const known = new Set([...census.fields.values()].map(({ words }) => words));
  const names = [...new Set(countBy ? [...hashFields, countBy] : hashFields)];
  const squeezed = (name: string) => fieldWords(name).replaceAll(" ", "");
  return names
    .filter((name) => !known.has(fieldWords(name)))
    .map((name) => {
      const wanted = squeezed(name);
      const near = [...census.fields.keys()]
        .map((key) => ({ key, text: squeezed(key), distance: editDistance(wanted, squeezed(key)) }))
        .filter(({ text, distance }) => {
          const overlaps = text.includes(wanted) || (text.length > 3 && wanted.includes(text));
          return overlaps || distance <= Math.max(2, wanted.length / 3);
        })
        .sort((a, b) => a.distance - b.distance || byText(a.key, b.key));
      return { name, near: near.slice(0, MAX_NEAR_MATCHES).map(({ key }) => key) };
    });
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min((next[j] ?? 0) + 1, (row[j + 1] ?? 0) + 1, (row[j] ?? 0) + (a[i] === b[j] ? 0 : 1)));
    }
    row = next;
  }
  return row.at(-1) ?? 0;
}
