import { entryOf } from "../../util/collections.ts";
import { exactNumber, numberIdentity } from "../json/json.ts";
import { findShapes } from "./shapes.ts";
import { caseless, plainText, type TextRange } from "./spelling.ts";

/** A word, a decimal number, or something with the shape of an email address, a phone number or a key. */
export interface Token extends TextRange {
  identity: string;
  shaped: boolean;
}

const WORD = /(?<!\d\.)\d+\.\d+(?![\p{L}\p{N}_]|\.\d)|[\p{L}\p{N}_][\p{L}\p{N}\p{M}_]*/gu;
const DECIMAL = /^(?:0|[1-9]\d*)\.\d+$/;

/** Keys and short values come up again and again, and searching them for shapes is most of the work. */
const MAX_REMEMBERED_CHARS = 48;
const MAX_REMEMBERED_TEXTS = 4096;
const remembered = new Map<string, readonly Token[]>();

export function tokenize(text: string): readonly Token[] {
  if (text.length > MAX_REMEMBERED_CHARS) return tokensOf(text);
  if (remembered.size >= MAX_REMEMBERED_TEXTS) remembered.clear();
  return entryOf(remembered, text, () => tokensOf(text));
}

function tokensOf(source: string): Token[] {
  const { text, sourceOf } = plainText(source);
  const tokens: Token[] = [];
  const add = (span: TextRange, shaped: boolean) => {
    const { start, end } = sourceOf(span);
    tokens.push({ start, end, identity: fold(text.slice(span.start, span.end)), shaped });
  };
  const addWords = (from: number, to: number) => {
    for (const { 0: word, index } of text.slice(from, to).matchAll(WORD)) {
      add({ start: from + index, end: from + index + word.length }, false);
    }
  };
  let reached = 0;
  for (const { start, end } of findShapes(text)) {
    addWords(reached, start);
    add({ start, end }, true);
    reached = end;
  }
  addWords(reached, text.length);
  return tokens;
}

/** The stretch from a text's first token to its last: a value without the spaces, `#` or full stop around it. */
export function coreOf(tokens: readonly Token[]): TextRange {
  return { start: tokens[0]?.start ?? 0, end: tokens.at(-1)?.end ?? 0 };
}

/** The text by which values compare. Case, escapes and Unicode forms do not count, and `1.50` is `1.5`. */
export function identityOf(text: string, { start, end }: TextRange): string {
  return fold(plainText(text.slice(start, end)).text);
}

function fold(text: string): string {
  return DECIMAL.test(text) ? numberIdentity(exactNumber(text)) : caseless(text);
}

/** A field's name as lower-case words, so that `userId`, `user_id` and `User ID` are one field. */
export function fieldWords(name: string): string {
  const parted = caseless(name.replace(/(?=\p{Lu})(?<=\p{Ll}\p{M}{0,3})/gu, " "));
  return parted.replace(/[^\p{L}\p{N}\p{M}]+/gu, " ").trim();
}

/** Whether a key reads as the name of a field, and not as an id. */
export function isPlainName(key: string): boolean {
  return /^[\p{L}_$][\p{L}\p{M}_ -]{0,60}\d?$/u.test(key);
}

const ARROW = /[→↔]|->/;
const PATH_SEPARATOR = /^\s*[a-z][a-z\d+]{1,15}:\/\/(?:www\.)?|^\s*www\.|[/\\]/i;

/** The names in a path, a URL or a route such as `A→B`. They are values of their own, and still match as such. */
export function segmentsOf(text: string): string[] | undefined {
  if (/^[^\s/\\]+$/.test(text) && ARROW.test(text)) return text.split(ARROW).filter(Boolean);
  if (!PATH_SEPARATOR.test(text) || /\n|\s[/\\]\s/.test(text)) return undefined;
  // A date is not a path, and its parts are too common to hide it.
  if (/^\d+\/\d+(?:\/\d+)?(?:[\s,].*)?$/.test(text.trim())) return undefined;
  return text.split(PATH_SEPARATOR).filter(Boolean);
}
