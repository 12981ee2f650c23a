import { isJsonObject, type Json, type JsonObject } from "../json/json.ts";
import type { Lexicon } from "./lexicon.ts";
import { visitHits } from "./lexicon.ts";
import { unescaped } from "./spelling.ts";

/**
 * Searches a copy for the values that were hashed. As a visitor it looks for all of them wherever data stands.
 * `everywhere` does without the walk, so it also covers what the walk keeps or overlooks, such as a tool's description.
 */
export function createLeakSearch(lexicon: Lexicon) {
  const found = new Set<string>();
  const visitor = visitHits(lexicon, (text, hits) => {
    // A hit without a term is a pseudonym, which no session held.
    for (const { term, identity } of hits) if (term) found.add(identity);
    return text;
  });

  /** Looks in every string and key for the values that cannot be there by chance. */
  function everywhere(record: JsonObject): void {
    const pending: Json[] = [record];
    for (const item of pending) {
      if (typeof item === "string") visitor.label(unescaped(item));
      else if (Array.isArray(item)) for (const member of item) pending.push(member);
      else if (isJsonObject(item)) for (const member of Object.entries(item)) pending.push(...member);
    }
  }

  /** The values found since the last call. */
  function take(): string[] {
    const values = [...found];
    found.clear();
    return values;
  }

  return { ...visitor, number: visitor.value, opaque: (text: string) => text, everywhere, take };
}
