import { closest } from "../../util/spelling.ts";
import { byText } from "../../util/text.ts";
import type { Census, Rules } from "./census.ts";
import type { Lexicon } from "./lexicon.ts";
import type { Term } from "./terms.ts";
import { fieldWords } from "./tokens.ts";

const PERSONAL =
  /^name$|\b(?:(?:user|first|last|middle|given|family|sur|full|nick|real|display|customer|contact) ?name|e ?mail|phone|address\d?|street|zip|post(?:al|code)|dob|birth(?:day|date)?|passport|licen[cs]e|ip|(?:user|customer|client|member|account|patient|employee|person|card|payment(?: method)?) ids?|user|sender|recipients?|author|owner|assignee)\b/;
/** Stands for the fields whose own names are hashed. */
const HASHED_NAMES = "(hashed names)";

/** Counts each field's distinct values, the largest field first. It holds no value, and no name that was hashed. */
export function summarize(census: Census, lexicon: Lexicon) {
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
export function looksPersonal(fields: ReturnType<typeof summarize>): string[] {
  return fields.filter(({ field, kept }) => kept > 0 && PERSONAL.test(fieldWords(field))).map(({ field }) => field);
}

const MAX_NEAR_MATCHES = 4;

/** The names in the rules that no session has as a key, each with the keys that it may have meant. */
export function unmatchedFields(census: Census, { hashFields, countBy }: Rules) {
  const known = new Set([...census.metNames, ...[...census.fields.values()].map(({ words }) => words)]);
  const keys = [...census.fields.keys()].sort(byText);
  const names = [...new Set(countBy ? [...hashFields, countBy] : hashFields)];
  return names
    .filter((name) => !known.has(fieldWords(name)))
    .map((name) => {
      const longer = keys.filter((key) => fieldWords(key).includes(fieldWords(name)));
      const near = new Set([closest(name, keys) ?? [], longer].flat());
      return { name, near: [...near].slice(0, MAX_NEAR_MATCHES) };
    });
}
