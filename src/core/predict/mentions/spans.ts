// A user's message as runs of words, any of which could be an argument's value.
import { entryOf } from "../../../util/collections.ts";
import { UNSPACED_SCRIPTS } from "../../../util/scripts.ts";
import { stemOf } from "./speech.ts";

/** Of a longer message, only the start and the end are searched for values. */
const MAX_SEARCHED_CHARS = 8000;
const MAX_SPAN_WORDS = 6;
const MAX_WORD_CHARS = 300;

/** Punctuation inside a word is part of it, as in an address. So are a leading mark, as in `#12`, and a path's slashes. */
const LETTER = String.raw`(?:(?![${UNSPACED_SCRIPTS}])[\p{L}\p{N}\p{M}])`;
const TOKEN = new RegExp(
  String.raw`(?<word>[#@$+~/]?(?:\.{1,2}/)?${LETTER}+(?:[-_./\\:@+=?&%#~]+${LETTER}+)*/?|[${UNSPACED_SCRIPTS}])|\S`,
  "gu",
);
const QUOTES = /^["'`“”‘’«»「」*]$/;
const LINK = /^(?:[a-z][a-z\d+.-]*:\/\/|www\.|[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}[/?#:])/i;

export interface Token {
  text: string;
  stem: string;
  start: number;
  isWord: boolean;
}

/** Words that follow each other with no punctuation between. `first` and `last` are places among the tokens. */
export interface Span {
  text: string;
  first: number;
  last: number;
}

export interface ParsedMessage {
  tokens: Token[];
  /** By `kindOf`. */
  spans: Map<string, Span[]>;
}

export function parseMessage(message: string): ParsedMessage {
  const text = message.length > MAX_SEARCHED_CHARS ? ends(message) : message;
  const tokens = [...text.matchAll(TOKEN)].map((match) => ({
    text: match[0],
    stem: stemOf(match[0].toLowerCase()),
    start: match.index,
    isWord: match.groups?.word !== undefined && match[0].length <= MAX_WORD_CHARS,
  }));
  const spans: ParsedMessage["spans"] = new Map();
  const add = (span: Span) => entryOf(spans, kindOf(span.text), () => []).push(span);
  for (const [first, { start }] of tokens.entries()) {
    for (let last = first; last < first + MAX_SPAN_WORDS; last++) {
      const end = tokens[last];
      const span = { text: text.slice(start, (end?.start ?? 0) + (end?.text.length ?? 0)), first, last };
      if (!end?.isWord || span.text.includes("\n")) break;
      add(span);
      if (last === first && /^[#@$]/.test(span.text)) add({ ...span, text: span.text.slice(1) });
    }
  }
  return { tokens, spans };
}

/** The start and the end, without the words that the cuts went through. */
function ends(text: string): string {
  const half = MAX_SEARCHED_CHARS / 2;
  const [head, tail] = [text.slice(0, half).split(/(\s)/), text.slice(-half).split(/(\s)/)];
  return `${head.slice(0, -1).join("")}\n${tail.slice(1).join("")}`;
}

/** What a value is made of, and how many words it has. Only a kind that the agent has passed is ever passed. */
export function kindOf(text: string): string {
  if (LINK.test(text) && !text.includes(" ")) return "link";
  const words = text.split(" ").length;
  const parts = [/\p{L}/u.test(text) && "letters", /\p{N}/u.test(text) && "digits", /[@/\\]/.exec(text)?.[0]];
  return words > 1 ? `${words} words` : parts.filter(Boolean).join("+");
}

/** `a_a_9999` for `mia_li_3668`, `Aa Aa` for `New York`, `X6` for `4NQLHD`. It keeps no letter or digit. */
export function shapeOf(text: string): string {
  return text.replace(/[\p{L}\p{N}\p{M}]+/gu, (run) => {
    if (/^\p{N}+$/u.test(run)) return "9".repeat(run.length);
    if (/^[\p{Lu}\p{N}]{2,}$/u.test(run)) return `X${run.length}`;
    return (/^\p{Lu}/u.test(run) ? "Aa" : "a") + (/\p{N}/u.test(run) ? "9" : "");
  });
}

export function isQuoted({ tokens }: ParsedMessage, { first, last }: Span): boolean {
  return [tokens[first - 1], tokens[last + 1]].every((token) => QUOTES.test(token?.text ?? ""));
}

/** The tokens before a span, or after it, the nearest first and without quotation marks. */
export function neighbours({ tokens }: ParsedMessage, { first, last }: Span, side: -1 | 1, count: number): Token[] {
  const near =
    side < 0
      ? tokens.slice(Math.max(0, first - 2 * count), first).reverse()
      : tokens.slice(last + 1, last + 1 + 2 * count);
  return near.filter(({ text }) => !QUOTES.test(text)).slice(0, count);
}
