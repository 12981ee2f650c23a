import { createHmac } from "node:crypto";
import { addTo } from "../../util/collections.ts";
import type { Hit, Lexicon } from "./lexicon.ts";
import type { Visitor } from "./walk/visitor.ts";

const HASH_HEX_DIGITS = 12;

/** The second pass: gives each hashed word and value its pseudonym. */
export class Redactor implements Visitor {
  /** How many things of each kind were left out. */
  readonly drops = new Map<string, number>();
  readonly #lexicon: Lexicon;
  readonly #salt: string;

  constructor(lexicon: Lexicon, salt: string) {
    this.#lexicon = lexicon;
    this.#salt = salt;
  }

  value(text: string): string {
    return this.#replace(text, this.#lexicon.inValue(text));
  }

  number(digits: string): string {
    const [hit] = this.#lexicon.inValue(digits);
    return hit ? `${digits.startsWith("-") ? "-" : ""}${this.#numberFor(hit.identity)}` : digits;
  }

  key(text: string): string {
    return this.#replace(text, this.#lexicon.inKey(text));
  }

  prose(text: string): string {
    return this.#replace(text, this.#lexicon.inProse(text));
  }

  opaque(text: string): string {
    return `h_${this.#hash(text)}`;
  }

  label(text: string): string {
    return this.#replace(text, this.#lexicon.distinctiveIn(text));
  }

  dropped(what: string): void {
    addTo(this.drops, what);
  }

  #replace(text: string, hits: Hit[]): string {
    let rewritten = "";
    let reached = 0;
    for (const { start, end, identity, term } of hits) {
      rewritten += text.slice(reached, start) + (term?.isNumber ? this.#numberFor(identity) : this.opaque(identity));
      reached = end;
    }
    return rewritten + text.slice(reached);
  }

  /** Fifteen digits, which a double holds exactly. No card number or timestamp starts with a 9. */
  #numberFor(identity: string): string {
    const digits = String(9e14 + (Number.parseInt(this.#hash(identity), 16) % 1e14));
    return identity.includes(".") ? `${digits.slice(0, -1)}.5` : digits;
  }

  #hash(text: string): string {
    return createHmac("sha256", this.#salt).update(text).digest("hex").slice(0, HASH_HEX_DIGITS);
  }
}
