import { isJsonObject, type Json, type JsonObject } from "../json/json.ts";
import type { Hit, Lexicon } from "./lexicon.ts";
import { unescaped } from "./spelling.ts";
import type { Visitor } from "./walk/visitor.ts";

/**
 * Searches a copy for the values that were hashed. As a visitor it looks for all of them wherever data stands.
 * `everywhere` does without the walk, so it also covers what the walk keeps or overlooks, such as a tool's description.
 */
export class LeakSearch implements Visitor {
  readonly #found = new Set<string>();
  readonly #lexicon: Lexicon;

  constructor(lexicon: Lexicon) {
    this.#lexicon = lexicon;
  }

  /** The values found since the last call. */
  take(): string[] {
    const found = [...this.#found];
    this.#found.clear();
    return found;
  }

  /** Looks in every string and key for the values that cannot be there by chance. */
  everywhere(record: JsonObject): void {
    const pending: Json[] = [record];
    for (const item of pending) {
      if (typeof item === "string") this.label(unescaped(item));
      else if (Array.isArray(item)) for (const member of item) pending.push(member);
      else if (isJsonObject(item)) for (const member of Object.entries(item)) pending.push(...member);
    }
  }

  value(text: string): string {
    return this.#note(text, this.#lexicon.inValue(text));
  }

  number(digits: string): string {
    return this.value(digits);
  }

  key(text: string): string {
    return this.#note(text, this.#lexicon.inKey(text));
  }

  prose(text: string): string {
    return this.#note(text, this.#lexicon.inProse(text));
  }

  opaque(text: string): string {
    return text;
  }

  label(text: string): string {
    return this.#note(text, this.#lexicon.distinctiveIn(text));
  }

  /** A hit without a term is a pseudonym, which no session held. */
  #note(text: string, hits: Hit[]): string {
    for (const { term, identity } of hits) if (term) this.#found.add(identity);
    return text;
  }
}
