// Checks JSON in one pass over its bytes, building nothing.
import { BACKSLASH, COLON, COMMA, OPEN_ARRAY, OPEN_OBJECT, QUOTE, skipSpace } from "./json-bytes.ts";

const code = (char: string) => char.charCodeAt(0);
/** In ASCII each closing bracket stands two after its opening one. */
const TO_CLOSER = 2;
const SCALAR = /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)$/;
const SHORT_ESCAPE = byteClass('"\\/bfnrt');
const HEX = byteClass("0123456789abcdefABCDEF");
const AFTER_SCALAR = byteClass(" \t\r\n,]}");
/** A position past the end of any message. */
const INVALID = 2 ** 29;
const MAX_NOTED_DEPTH = 8;

/**
 * Undefined exactly when `JSON.parse` would refuse the bytes. Otherwise gives the end of each large value near the top,
 * by its start, so that nobody need look for it again.
 */
export function scanJson(json: Buffer, largeBytes: number): Map<number, number> | undefined {
  const words = new DataView(json.buffer, json.byteOffset, json.length);
  const ends = new Map<number, number>();
  const starts: number[] = [];
  let open = new Uint8Array(64);
  let depth = 0;
  let at = skipSpace(json, 0);
  const ended = (end: number) => {
    const start = starts[depth];
    if (start !== undefined && end - start > largeBytes) ends.set(start, end);
    return skipSpace(json, end);
  };
  const afterKey = (start: number) => {
    const colon = json[start] === QUOTE ? skipSpace(json, afterString(json, words, start)) : INVALID;
    return json[colon] === COLON ? skipSpace(json, colon + 1) : INVALID;
  };
  while (at < json.length) {
    const first = json[at] ?? 0;
    if (depth < MAX_NOTED_DEPTH) starts[depth] = at;
    if (first === OPEN_OBJECT || first === OPEN_ARRAY) {
      if (depth === open.length) open = Buffer.concat([open], 2 * depth);
      open[depth++] = first;
      at = skipSpace(json, at + 1);
      if (json[at] !== first + TO_CLOSER) {
        if (first === OPEN_OBJECT) at = afterKey(at);
        continue;
      }
    } else {
      at = ended(first === QUOTE ? afterString(json, words, at) : afterScalar(json, at));
    }
    while (depth > 0 && json[at] === (open[depth - 1] ?? 0) + TO_CLOSER) {
      depth--;
      at = ended(at + 1);
    }
    if (depth === 0) return at === json.length ? ends : undefined;
    if (json[at] !== COMMA) return undefined;
    at = skipSpace(json, at + 1);
    if (open[depth - 1] === OPEN_OBJECT) at = afterKey(at);
  }
  return undefined;
}

function byteClass(chars: string): Uint8Array {
  const table = new Uint8Array(256);
  for (const char of chars) table[code(char)] = 1;
  return table;
}

function afterScalar(json: Buffer, from: number): number {
  let at = from;
  while (at < json.length && !AFTER_SCALAR[json[at] ?? 0]) at++;
  let digits = from;
  while (digits < at && ((json[digits] ?? 0) ^ 0x30) < 10) digits++;
  const isWholeNumber = digits === at && at > from && json[from] !== 0x30;
  return isWholeNumber || SCALAR.test(json.toString("latin1", from, at)) ? at : INVALID;
}

function afterString(json: Buffer, words: DataView, from: number): number {
  const { length } = json;
  for (let at = from + 1; at < length; ) {
    // Large messages are mostly text, so it is passed four bytes at a time, up to the first that needs a look.
    for (; at + 4 <= length; at += 4) {
      const marks = specialBytes(words.getInt32(at, true));
      if (marks === 0) continue;
      at += (31 - Math.clz32(marks & -marks)) >> 3;
      break;
    }
    const byte = json[at++] ?? 0;
    if (byte === QUOTE) return at;
    if (byte < 0x20) return INVALID;
    if (byte !== BACKSLASH || SHORT_ESCAPE[json[at++] ?? 0]) continue;
    if (json[at - 1] !== 0x75) return INVALID;
    for (const end = at + 4; at < end; at++) if (!HEX[json[at] ?? 0]) return INVALID;
  }
  return INVALID;
}

/** Sets the top bit of the lowest byte that is a control code, a quote or a backslash, and of no byte below it. */
function specialBytes(word: number): number {
  // Flipping one bit turns the quote, 0x22, into 0x20, next to the control codes.
  const belowOrQuote = (word ^ 0x02020202) - 0x21212121;
  const backslash = (word ^ 0x5c5c5c5c) - 0x01010101;
  return (belowOrQuote | backslash) & ~word & 0x80808080;
}
