import { entryOf } from "../../util/collections.ts";
import { UNSPACED } from "../../util/scripts.ts";
import { caseless, type TextRange } from "./spelling.ts";
import type { Term, Terms } from "./terms.ts";
import { coreOf, identityOf, isPlainName, segmentsOf, type Token, tokenize } from "./tokens.ts";

/** A stretch of text that is to be hashed. */
export interface Hit extends TextRange {
  identity: string;
  /** Absent for a word that no session held. */
  term: Term | undefined;
}

const MIN_PROSE_TOKENS = 4;
const MIN_DISTINCTIVE_CHARS = 6;

/** Knows which words and values are hashed, and finds them in text. */
export class Lexicon {
  readonly #terms: Terms;
  /** By a phrase's first two tokens, the lengths of the phrases that start so, the longest first. */
  readonly #phraseLengths = new Map<string, number[]>();
  /** By their first two characters, the lengths of the words and values that are hashed however common they are. */
  readonly #markedLengths = new Map<string, Set<number>>();

  constructor(terms: Terms) {
    this.#terms = terms;
    const kept: string[] = [];
    for (const [identity, term] of terms.spelled()) {
      if (!term.isWhole && !term.mark && !term.listed) continue;
      if (term.mark) entryOf(this.#markedLengths, identity.slice(0, 2), () => new Set()).add(identity.length);
      if (this.isHashed(term)) this.#index(identity);
      else if (term.length > 2) kept.push(identity);
    }
    // Every session that holds a value also holds the phrases inside it.
    for (const identity of kept) {
      const tokens = tokenize(identity);
      for (const at of tokens.keys()) for (const { term } of this.#phrasesAt(identity, tokens, at)) term.shared = true;
    }
  }

  isHashed(term: Term | undefined): boolean {
    if (!term) return true;
    if (term.listed === "declared") return false;
    if (term.mark) return true;
    return !term.shared && !(term.listed === "described" && !term.isValue);
  }

  /** What to hash in a whole value: all of it, or else what running text would lose. */
  inValue(text: string): Hit[] {
    const tokens = tokenize(text);
    if (tokens.length === 0) return [];
    const core = coreOf(tokens);
    const identity = identityOf(text, core);
    const term = this.#terms.get(identity);
    if (term?.listed === "declared") return [];
    const isPath = (!term?.mark || tokens.length === 1) && segmentsOf(text);
    const byParts = isPath || !this.isHashed(term) || this.#isProse(text, tokens, term);
    if (byParts) return this.#scan(text, tokens);
    return [{ start: keptLead(text, core.start, 0), end: text.length, identity, term }];
  }

  /** A shared field name in lower case is kept even where a person's street or name has the same word in it. */
  inKey(text: string): Hit[] {
    const term = isPlainName(text) && /^[\p{Ll}_$]/u.test(text) ? this.#terms.get(caseless(text)) : undefined;
    return term?.shared && (!term.mark || term.mark === "word") ? [] : this.inValue(text);
  }

  inProse(text: string): Hit[] {
    return this.#scan(text, tokenize(text));
  }

  /** Only the hashed values that cannot be in a text by chance, such as an id or an email address. */
  distinctiveIn(text: string): Hit[] {
    return this.inProse(text).filter(({ identity, term }) => {
      if (term?.mark === "shape" || identity.includes("@")) return term !== undefined || identity.includes("@");
      const looksLikeId = /\d{6}|\p{L}[_.-]?\d|\d\p{L}/u.test(identity) && identity.length >= MIN_DISTINCTIVE_CHARS;
      return looksLikeId && term?.isValue === true;
    });
  }

  #index(identity: string): void {
    const tokens = /^\w*$/.test(identity) ? [] : tokenize(identity);
    if (tokens.length < 2) return;
    const lengths = entryOf(this.#phraseLengths, openingOf(tokens, 0), () => []);
    if (!lengths.includes(tokens.length)) lengths.push(tokens.length);
    lengths.sort((a, b) => b - a);
  }

  #scan(text: string, tokens: readonly Token[]): Hit[] {
    const hits: Hit[] = [];
    let reached = 0;
    for (const [at, token] of tokens.entries()) {
      if (token.start < reached) continue;
      const phrase = this.#phrasesAt(text, tokens, at).find(
        ({ term, inside }) => this.isHashed(term) && !this.#isProse(text, inside, term),
      );
      const hit = phrase ?? this.#wordHit(text, token);
      if (!hit) continue;
      const { start, end } = withTrims(text, hit, reached);
      hits.push({ start, end, identity: hit.identity, term: hit.term });
      reached = end;
    }
    return hits;
  }

  #phrasesAt(text: string, tokens: readonly Token[], at: number): (Hit & { term: Term; inside: Token[] })[] {
    return (this.#phraseLengths.get(openingOf(tokens, at)) ?? []).flatMap((length) => {
      const inside = tokens.slice(at, at + length);
      const core = coreOf(inside);
      const identity = identityOf(text, core);
      if (inside.length < length) return [];
      const term = this.#terms.get(identity);
      const found = term?.isWhole || term?.mark ? { ...core, identity, term } : this.#singular({ ...core, identity });
      return found ? [{ ...found, inside }] : [];
    });
  }

  #wordHit(text: string, { start, end, identity, shaped }: Token): Hit | undefined {
    // In "\nAnn", text that was escaped once too often has joined a letter to the name.
    const isEscaped = text[start - 1] === "\\" && /^[nrt]./.test(identity);
    const unescaped = isEscaped ? this.#terms.get(identity.slice(1)) : undefined;
    if (unescaped?.mark && this.isHashed(unescaped)) {
      return { start: start + 1, end, identity: identity.slice(1), term: unescaped };
    }
    const term = this.#terms.get(identity);
    if (term?.listed === "declared") return undefined;
    const singular = term?.isWhole || term?.mark ? undefined : this.#singular({ start, end, identity });
    if (singular && this.isHashed(singular.term) && (singular.term.mark || this.isHashed(term))) return singular;
    return shaped || this.isHashed(term) || this.#holdsNamedWord(identity) ? { start, end, identity, term } : undefined;
  }

  /** "Desk lamps" and "the Lees" name a value as much as its own spelling does. The s stays. */
  #singular({ start, end, identity }: TextRange & { identity: string }): (Hit & { term: Term }) | undefined {
    const term = /\p{L}{3}s$/u.test(identity) ? this.#terms.get(identity.slice(0, -1)) : undefined;
    return term?.isWhole || term?.mark ? { start, end: end - 1, identity: identity.slice(0, -1), term } : undefined;
  }

  /** As `ann_notes`, `ann2` and `u884213` do, or a sentence in a script without spaces. */
  #holdsNamedWord(word: string): boolean {
    const parts = word.includes("_") ? word.split("_").filter((part) => part.length > 2) : [];
    for (const [run] of /\d/.test(word) ? word.matchAll(/\d{5,}|[\p{L}\p{M}]{3,}/gu) : []) parts.push(run);
    for (let start = UNSPACED.test(word) ? 0 : word.length; start < word.length; start++) {
      for (const size of this.#markedLengths.get(word.slice(start, start + 2)) ?? []) {
        parts.push(word.slice(start, start + size));
      }
    }
    return parts.some((part) => {
      const term = this.#terms.get(part);
      return term?.mark !== undefined && this.isHashed(term);
    });
  }

  /** A sentence with a link in it, or an id that some call passed, is read for those. Hashing it whole would hide them. */
  #isProse(text: string, tokens: readonly Token[], term: Term | undefined): boolean {
    if (tokens.length < MIN_PROSE_TOKENS || term?.mark || term?.isPassed) return false;
    const { start, end } = coreOf(tokens);
    const words = text.slice(start, end).split(/\s+/);
    return (
      words.length >= MIN_PROSE_TOKENS && words.some((word) => /:\/\/|^\W?www\./.test(word) || this.#isPassedId(word))
    );
  }

  #isPassedId(word: string): boolean {
    if (!/[\d_/]/.test(word)) return false;
    const name = segmentsOf(word)?.at(-1) ?? word;
    const identity = identityOf(name, coreOf(tokenize(name)));
    const term = this.#terms.get(identity);
    return term?.isPassed === true && (this.isHashed(term) || /\p{L}/u.test(identity));
  }
}

/** The part of a visitor that finds what is hashed in each piece of data. `onHits` gives the text that replaces it. */
export function visitHits(lexicon: Lexicon, onHits: (text: string, hits: Hit[]) => string) {
  return {
    value: (text: string) => onHits(text, lexicon.inValue(text)),
    key: (text: string) => onHits(text, lexicon.inKey(text)),
    prose: (text: string) => onHits(text, lexicon.inProse(text)),
    label: (text: string) => onHits(text, lexicon.distinctiveIn(text)),
  };
}

function openingOf(tokens: readonly Token[], at: number): string {
  const second = tokens[at + 1]?.identity;
  return `${tokens[at]?.identity} ${second?.replace(/s{1,3}$/, "")}`;
}

/** A number keeps its sign, and a hidden file its dot. Anything else before a value goes with it. */
function keptLead(text: string, coreStart: number, leadStart: number): number {
  const lead = text.slice(leadStart, coreStart);
  return lead === "." || (lead === "-" && /\d/.test(text.charAt(coreStart))) ? coreStart : leadStart;
}

/** Takes in the punctuation that the value had where it stood whole, so that both become the same text. */
function withTrims(text: string, { start, end, term }: Hit, floor: number): TextRange {
  const trims = [...(term?.trims ?? []), ["#", ""] as const];
  const [before = "", after = ""] =
    trims.find(
      ([before, after]) =>
        start - before.length >= floor && text.endsWith(before, start) && text.startsWith(after, end),
    ) ?? [];
  return { start: keptLead(text, start, start - before.length), end: end + after.length };
}
