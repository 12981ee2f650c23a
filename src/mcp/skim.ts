// Reads a large message without parsing its bulk. Forwarding rarely looks at that, and 60 MiB of small values would
// take gigabytes.
import { scanJson } from "./scan.ts";
import { childrenOf, rootSpan, type Span } from "./spans.ts";

/** Of a larger message only the outline is ever read. */
export const MAX_PARSED_BYTES = 4 * 2 ** 20;
const SMALL_BYTES = 64 * 1024;
/** Far enough for `params.arguments.NAME` inside a batch. */
const MAX_OUTLINE_DEPTH = 4;
const MAX_OUTLINE_CHILDREN = 1024;
const MAX_OUTLINE_BYTES = 2 ** 20;

/**
 * Like `JSON.parse`, but large values are parsed when they are first read. In a message over `MAX_PARSED_BYTES` they
 * come back empty or cut short.
 */
export function skimJson(json: Buffer): unknown {
  if (json.length <= SMALL_BYTES) return JSON.parse(json.toString());
  const ends = scanJson(json, SMALL_BYTES);
  if (!ends) throw new SyntaxError("not JSON");
  const complete = json.length <= MAX_PARSED_BYTES;
  const parse = ({ start, end }: Span): unknown => JSON.parse(json.toString("utf8", start, end));
  let budget = complete ? Infinity : MAX_OUTLINE_BYTES;

  function read(span: Span, depth: number): unknown {
    // The envelope is kept whatever its payload has used up.
    const affordable = depth <= 1 || budget > 0;
    if (span.end - span.start <= SMALL_BYTES && affordable) {
      budget -= span.end - span.start;
      return parse(span);
    }
    const opener = String.fromCharCode(json[span.start] ?? 0);
    const descend = opener === "{" ? depth < MAX_OUTLINE_DEPTH && affordable : depth === 0;
    const children = descend ? childrenOf(json, span, MAX_OUTLINE_CHILDREN, ends) : [];
    if (complete && (children.length === 0 || children.length === MAX_OUTLINE_CHILDREN)) return parse(span);
    if (opener !== "{" && opener !== "[") return null;
    const container = opener === "{" ? {} : [];
    for (const child of children) defineLazily(container, child.key, () => read(child, depth + 1));
    return container;
  }
  return read(rootSpan(json), 0);
}

function defineLazily(container: object, key: string | number, read: () => unknown): void {
  const get = () => {
    const value = read();
    Object.defineProperty(container, key, { value, writable: true });
    return value;
  };
  Object.defineProperty(container, key, { get, enumerable: true, configurable: true });
}
