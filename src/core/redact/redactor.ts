import { createHmac } from "node:crypto";
import { addTo } from "../../util/collections.ts";
import type { Hit, Lexicon } from "./lexicon.ts";
import { visitHits } from "./lexicon.ts";

const HASH_HEX_DIGITS = 12;

/** The second pass: gives each hashed word and value its pseudonym. */
export function createRedactor(lexicon: Lexicon, salt: string) {
  const hash = (text: string) => createHmac("sha256", salt).update(text).digest("hex").slice(0, HASH_HEX_DIGITS);
  const opaque = (text: string) => `h_${hash(text)}`;
  /** How many things of each kind were left out. */
  const drops = new Map<string, number>();

  /** Fifteen digits, which a double holds exactly. No card number or timestamp starts with a 9. */
  function numberFor(identity: string): string {
    const digits = String(9e14 + (Number.parseInt(hash(identity), 16) % 1e14));
    return identity.includes(".") ? `${digits.slice(0, -1)}.5` : digits;
  }

  function number(digits: string): string {
    const [hit] = lexicon.inValue(digits);
    return hit ? `${digits.startsWith("-") ? "-" : ""}${numberFor(hit.identity)}` : digits;
  }

  function replace(text: string, hits: Hit[]): string {
    let rewritten = "";
    let reached = 0;
    for (const { start, end, identity, term } of hits) {
      rewritten += text.slice(reached, start) + (term?.isNumber ? numberFor(identity) : opaque(identity));
      reached = end;
    }
    return rewritten + text.slice(reached);
  }

  return { ...visitHits(lexicon, replace), number, opaque, dropped: (what: string) => addTo(drops, what), drops };
}
