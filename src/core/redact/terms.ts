import { createHash } from "node:crypto";

/** What is known of one word or value, over all the sessions. */
export interface Term {
  /** The sessions that hold it, as far as they matter to the count. */
  sessions: number[];
  /** How many tokens it has. */
  length: number;
  /** Why it is hashed however common it is: its shape, its field, or being a word of a named field's value. */
  mark?: "shape" | "field" | "word";
  /** Why it is kept however rare it is. A description's word yields to a mark, and a declared name to nothing. */
  listed?: "declared" | "described";
  /** Whether it was seen as a whole key or value, and not only inside a text. */
  isWhole?: boolean;
  isValue?: boolean;
  isNumber?: boolean;
  isPassed?: boolean;
  /** What stood before and after it in values that were spelled with punctuation around them. */
  trims?: [before: string, after: string][];
  /** Decided once all the sessions are counted. */
  shared?: boolean;
}

/** A longer value is hashed where it stands whole, and is not looked for in running text. */
const MAX_PHRASE_CHARS = 256;

/** Terms by identity. */
export class Terms {
  readonly #terms = new Map<string, Term>();

  get(identity: string): Term | undefined {
    return this.#terms.get(keyOf(identity));
  }

  add(identity: string, length: number): Term {
    const key = keyOf(identity);
    let term = this.#terms.get(key);
    if (!term) {
      term = { sessions: [], length };
      this.#terms.set(detached(key), term);
    }
    return term;
  }

  values(): Iterable<Term> {
    return this.#terms.values();
  }

  /** The terms short enough to be looked for in running text. */
  *spelled(): Generator<[identity: string, term: Term]> {
    for (const entry of this.#terms) if (!entry[0].startsWith(DIGEST_MARK)) yield entry;
  }
}

/** No identity starts with a space. */
const DIGEST_MARK = " ";

function keyOf(identity: string): string {
  if (identity.length <= MAX_PHRASE_CHARS) return identity;
  return DIGEST_MARK + createHash("sha256").update(identity).digest("base64");
}

/** A slice keeps the whole text that it was cut from in memory, and a copy does not. */
export function detached(text: string): string {
  return ` ${text}`.slice(1);
}
