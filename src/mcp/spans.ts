// Finds where values lie in the bytes of valid JSON, so that a message can be edited without being serialised again.
import { BACKSLASH, COMMA, isSpace, OPEN_ARRAY, OPEN_OBJECT, QUOTE, skipSpace } from "./json-bytes.ts";

/** From `start` up to, but not including, `end`. */
export interface Span {
  start: number;
  end: number;
}

/** A member of an object, or an item of an array under its index. */
export interface Child extends Span {
  key: string | number;
  /** Where the member's key begins; for an item, where the item does. */
  keyStart: number;
}

/** Replaces a span with text. An empty span inserts. */
export interface Edit extends Span {
  text: string;
}

const opens = (byte?: number) => byte === OPEN_OBJECT || byte === OPEN_ARRAY;
const closes = (byte?: number) => byte === 0x7d || byte === 0x5d;

/** The top value, without the white space around it. */
export function rootSpan(json: Buffer): Span {
  const start = skipSpace(json, 0);
  let end = json.length;
  while (end > start && isSpace(json[end - 1])) end--;
  return { start, end };
}

/** The members or items of the value at `parent`; none for a scalar. `ends` tells where some values end, by start. */
export function childrenOf(json: Buffer, parent: Span, most = Infinity, ends?: ReadonlyMap<number, number>): Child[] {
  const children: Child[] = [];
  if (!opens(json[parent.start])) return children;
  const keyed = json[parent.start] === OPEN_OBJECT;
  let at = skipSpace(json, parent.start + 1);
  while (at < parent.end && !closes(json[at]) && children.length < most) {
    const keyStart = at;
    let key: string | number = children.length;
    if (keyed) {
      const keyEnd = skipString(json, at);
      key = JSON.parse(json.toString("utf8", at, keyEnd));
      at = skipSpace(json, skipSpace(json, keyEnd) + 1);
    }
    const end = ends?.get(at) ?? skipValue(json, at);
    children.push({ key, keyStart, start: at, end });
    at = skipSpace(json, end);
    if (json[at] === COMMA) at = skipSpace(json, at + 1);
  }
  return children;
}

/** The value at a path. Of two members with one key the last counts, as in `JSON.parse`. */
export function spanAt(json: Buffer, path: (string | number)[], from = rootSpan(json)): Span | undefined {
  let span: Span | undefined = from;
  for (const step of path) span &&= childrenOf(json, span).findLast(({ key }) => key === step);
  return span;
}

/** The JSON text at a path, exactly as it was written. */
export function textAt(json: Buffer, path: (string | number)[], from?: Span): string | undefined {
  const span = spanAt(json, path, from);
  return span && json.toString("utf8", span.start, span.end);
}

/** Adds `text` as the last member or item of an object or array. */
export function appending(json: Buffer, parent: Span, text: string): Edit {
  const close = parent.end - 1;
  const empty = skipSpace(json, parent.start + 1) === close;
  return { start: close, end: close, text: empty ? text : `,${text}` };
}

/** Takes every member named `key` out of an object, with its comma. */
export function removing(json: Buffer, parent: Span, key: string): Edit[] {
  const members = childrenOf(json, parent);
  const lastKept = members.findLastIndex((member) => member.key !== key);
  return members.flatMap((member, i) => {
    if (member.key !== key) return [];
    const start = i < lastKept ? member.keyStart : (members[i - 1]?.end ?? member.keyStart);
    const end = i < lastKept ? (members[i + 1]?.keyStart ?? member.end) : member.end;
    return [{ start, end, text: "" }];
  });
}

/** Applies edits that do not overlap. Every other byte stays as it is. */
export function splice(json: Buffer, edits: Edit[]): Buffer {
  const parts: Buffer[] = [];
  let at = 0;
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    parts.push(json.subarray(at, start), Buffer.from(text));
    at = end;
  }
  return Buffer.concat([...parts, json.subarray(at)]);
}

function skipString(json: Buffer, from: number): number {
  for (let at = json.indexOf(QUOTE, from + 1); at >= 0; at = json.indexOf(QUOTE, at + 1)) {
    let backslashes = 0;
    while (json[at - 1 - backslashes] === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at + 1;
  }
  return json.length;
}

function skipValue(json: Buffer, from: number): number {
  let depth = 0;
  let at = from;
  while (at < json.length) {
    const byte = json[at];
    if (depth === 0 && at > from && (byte === COMMA || closes(byte) || isSpace(byte))) break;
    if (opens(byte)) depth++;
    else if (closes(byte)) depth--;
    at = byte === QUOTE ? skipString(json, at) : at + 1;
  }
  return at;
}
