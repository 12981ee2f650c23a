import { isJsonObject, isNumber, type Json, numberIdentity } from "./json.ts";

/** The text by which strings and numbers compare, so that `7` equals `"7"`. Other values have none. */
export function valueIdentity(value: Json): string | undefined {
  if (typeof value === "string") return value;
  return isNumber(value) ? numberIdentity(value) : undefined;
}

/** The identities of the first `limit` strings and numbers in a tree. */
export function valuesIn(tree: Json, limit: number): string[] {
  const found: string[] = [];
  const pending = [tree];
  for (let i = 0; i < pending.length && found.length < limit; i++) {
    const value = pending[i] ?? null;
    const children = Array.isArray(value) ? value : isJsonObject(value) ? Object.values(value) : [];
    for (const child of children.slice(0, limit)) pending.push(child);
    const identity = valueIdentity(value);
    if (identity) found.push(identity);
  }
  return found;
}

/** Text as lower-case runs of letters, digits and underscores. */
export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];
}

/** What replaces a value in a redacted copy, as the source of a pattern. */
export const STAND_IN_PATTERN = "h_[0-9a-f]{12}";
