import { type Field, labelled } from "./fields.ts";
import { MAX_LINE_CHARS } from "./limits.ts";

/** One line of text, taken apart by its punctuation. */
export interface Line {
  /** `break` is a blank line, a rule, a fence or a row of a table. `long` is too long to take apart. */
  kind: "break" | "long" | "heading" | "number" | "bullet" | "tag" | "plain";
  /** The line as it was. */
  source: string;
  indent: number;
  /** What follows the marker. */
  text: string;
  /** The `FILE` of `[FILE] a.txt`, or a leading symbol. */
  tag?: string;
  field?: Field;
}

const BREAK = /^(?:[-=_*~─━ ]{3,}$|```|~~~|\|.*\|$|$)/;
const MARKER = /^(?:(#{1,6})|(\d{1,4}[.)])|[-*+•◦▪‣·]|[│| ]{0,80}[├└][─ ]{0,3}─)\s+(?:\[[ xX]\]\s+)?/;
const TAG = /^(?:\[([^[\]]{1,80})\]:?\s+|(\p{Extended_Pictographic})\ufe0f?\s*)(?=\S)/u;

export function lineOf(source: string): Line {
  const trimmed = source.trim();
  const indent = source.length - source.trimStart().length;
  if (trimmed.length > MAX_LINE_CHARS) return { kind: "long", source, indent, text: trimmed };
  if (BREAK.test(trimmed)) return { kind: "break", source, indent, text: "" };
  const marker = MARKER.exec(trimmed);
  const marked = trimmed.slice(marker?.[0].length);
  const tag = TAG.exec(marked);
  const text = marked.slice(tag?.[0].length);
  const kind = marker ? (marker[1] ? "heading" : marker[2] ? "number" : "bullet") : tag ? "tag" : "plain";
  return { kind, source, indent, text, tag: tag?.[1] ?? tag?.[2], field: labelled(text) };
}

/** A tag of words or a symbol says what kind of thing follows. Any other, such as `[42]`, is data. */
export function isKindTag(tag: string | undefined): tag is string {
  return tag !== undefined && !/[\d_/@.]/.test(tag);
}

/** Whether the text starts as `/a`, `./a`, `~/a` or `C:\a` does. */
export function isRootedPath(text: string): boolean {
  return /^(?:~|\.{1,2})?\/[^\s/]|^[A-Za-z]:[\\/]/.test(text);
}
