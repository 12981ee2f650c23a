// Reads the outline of a large message straight from its bytes. Parsing 60 MiB of small values would take gigabytes.
import { childrenOf, rootSpan, type Span } from "./spans.ts";

const MAX_KEPT_VALUE_BYTES = 64 * 1024;
/** Far enough for `params.arguments.NAME` inside a batch. */
const MAX_OUTLINE_DEPTH = 4;
const MAX_OUTLINE_CHILDREN = 1024;
const MAX_OUTLINE_BYTES = 2 ** 20;

/** Like `JSON.parse`, but large values come back empty or cut short. Undefined when the bytes are not JSON. */
export function skimJson(json: Buffer): unknown {
  if (!isJson(json)) return undefined;
  let budget = MAX_OUTLINE_BYTES;
  function outline(span: Span, depth: number): unknown {
    const size = span.end - span.start;
    // The envelope is kept whatever its payload has used up.
    if (size <= MAX_KEPT_VALUE_BYTES && (depth <= 1 || budget > 0)) {
      budget -= size;
      return JSON.parse(json.toString("utf8", span.start, span.end));
    }
    const opener = String.fromCharCode(json[span.start] ?? 0);
    const descend = opener === "{" ? depth < MAX_OUTLINE_DEPTH && (depth <= 1 || budget > 0) : depth === 0;
    const children = descend ? childrenOf(json, span, MAX_OUTLINE_CHILDREN) : [];
    const entries = children.map((child) => [child.key, outline(child, depth + 1)] as const);
    if (opener === "[") return entries.map(([, value]) => value);
    return opener === "{" ? Object.fromEntries(entries) : null;
  }
  return outline(rootSpan(json), 0);
}

const code = (char: string) => char.charCodeAt(0);
const [QUOTE, BACKSLASH, COMMA, COLON] = [code('"'), code("\\"), code(","), code(":")];
const [OPEN_OBJECT, OPEN_ARRAY] = [code("{"), code("[")];
/** In ASCII each closing bracket stands two after its opening one. */
const TO_CLOSER = 2;
const SCALAR = /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)$/;
const SHORT_ESCAPES = new Set([...'"\\/bfnrt'].map(code));
const SPACES = new Set([..." \t\r\n"].map(code));
const AFTER_SCALAR = new Set([...SPACES, ...[...",]}"].map(code)]);
const INVALID = Number.POSITIVE_INFINITY;

/** Whether `JSON.parse` would accept these bytes, in memory that does not grow with the number of values. */
export function isJson(json: Buffer): boolean {
  let open = new Uint8Array(64);
  let depth = 0;
  let at = skipSpace(json, 0);
  while (at < json.length) {
    const first = json[at] ?? 0;
    if (first === OPEN_OBJECT || first === OPEN_ARRAY) {
      if (depth === open.length) open = Buffer.concat([open], 2 * depth);
      open[depth++] = first;
      at = skipSpace(json, at + 1);
      if (json[at] !== first + TO_CLOSER) {
        if (first === OPEN_OBJECT) at = afterKey(json, at);
        continue;
      }
    } else {
      at = skipSpace(json, first === QUOTE ? afterString(json, at) : afterScalar(json, at));
    }
    while (depth > 0 && json[at] === (open[depth - 1] ?? 0) + TO_CLOSER) {
      depth--;
      at = skipSpace(json, at + 1);
    }
    if (depth === 0) return at === json.length;
    if (json[at] !== COMMA) return false;
    at = skipSpace(json, at + 1);
    if (open[depth - 1] === OPEN_OBJECT) at = afterKey(json, at);
  }
  return false;
}

function skipSpace(json: Buffer, from: number): number {
  let at = from;
  while (at < json.length && SPACES.has(json[at] ?? 0)) at++;
  return at;
}

function afterKey(json: Buffer, from: number): number {
  const at = json[from] === QUOTE ? skipSpace(json, afterString(json, from)) : INVALID;
  return json[at] === COLON ? skipSpace(json, at + 1) : INVALID;
}

function afterScalar(json: Buffer, from: number): number {
  let at = from;
  while (at < json.length && !AFTER_SCALAR.has(json[at] ?? 0)) at++;
  return SCALAR.test(json.toString("latin1", from, at)) ? at : INVALID;
}

function afterString(json: Buffer, from: number): number {
  for (let at = from + 1; at < json.length; at++) {
    const byte = json[at] ?? 0;
    if (byte === QUOTE) return at + 1;
    if (byte < 0x20) return INVALID;
    if (byte !== BACKSLASH || SHORT_ESCAPES.has(json[++at] ?? 0)) continue;
    if (!/^u[\da-fA-F]{4}$/.test(json.toString("latin1", at, at + 5))) return INVALID;
  }
  return INVALID;
}
