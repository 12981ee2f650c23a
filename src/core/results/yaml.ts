import { type Document, isAlias, isMap, isNode, isScalar, isSeq, parseDocument, type Scalar } from "yaml";
import { MAX_DEPTH_LEVELS } from "../json/depth.ts";
import { exactNumber, type Json } from "../json/json.ts";
import { type DocumentFormat, TooDeep } from "./format.ts";
import { MAX_YAML_CHARS, MAX_YAML_MARKS } from "./limits.ts";

const FIRST_LINE = /^(?:#.{0,200}\n+){0,20}(?:---\n)?(?:-\s|[^\s:][^:\n]{0,200}:(?:\s|$))/;
// An unindented line that is no item, key or comment, or a plain value with a second colon: common in text, never in YAML.
const FOREIGN_LINE = /^(?![\s#:?]|-(?:\s|$)|---|.{1,200}?:(?:\s|$)).|^\w[^:\n]{0,200}: \w[^:#\n]{0,200}: /m;
export const YAML_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const WORD = /^(?:true|True|false|False|null|~|)$/;

/** YAML in block style. Text that only happens to be YAML would stop being so with its content, so it is lines too. */
export const readYaml: DocumentFormat = (text) => {
  if (!FIRST_LINE.test(text)) return undefined;
  const source = affordableStart(text);
  if (FOREIGN_LINE.test(source)) return undefined;
  const contents = parseYaml(source)?.contents;
  if (!isMap(contents) && !isSeq(contents)) return undefined;
  const tree = new TreeReader();
  const data = tree.read(contents, 1);
  if (tree.repeatsKey) return undefined;
  return tree.quotesLines ? { data } : { data, rest: text };
};

/** A document whose scalars are all text, or undefined if there is an error in it. */
export function parseYaml(text: string): Document | undefined {
  // The library's own check for repeated keys takes quadratic time, and its other schemas round numbers.
  const document = parseDocument(text, { schema: "failsafe", uniqueKeys: false, prettyErrors: false });
  return document.errors.length > 0 ? undefined : document;
}

/** The text up to the last item that starts within the limits, so that a long list keeps its paths. */
function affordableStart(text: string): string {
  if (text.length <= MAX_YAML_MARKS) return text;
  const start = text.slice(0, MAX_YAML_CHARS);
  const marks = /[\n,:[\]{}]|(?<!\w)[-?!&*'"#|>%@`]|\\(?!\s|[n"u])/g;
  let count = 0;
  while (count < MAX_YAML_MARKS && marks.test(start)) count++;
  const kept = count < MAX_YAML_MARKS ? start : start.slice(0, marks.lastIndex);
  if (kept.length === text.length) return text;
  // The outermost item first, since an inner one may be part of a record or of a quoted value.
  const cuts = ["\n- ", "\n  - ", "\n"].map((boundary) => kept.lastIndexOf(boundary));
  return kept.slice(0, cuts.find((cut) => cut > kept.length / 2) ?? Math.max(0, ...cuts));
}

class TreeReader {
  repeatsKey = false;
  /** Only a real YAML writer quotes a value of several lines. */
  quotesLines = false;
  /** An alias shares its anchor's value and is never copied here. The view's own limit bounds the copies. */
  private readonly anchors = new Map<string, Json>();

  read(node: unknown, depth: number): Json {
    if (isAlias(node)) return this.anchors.get(node.source) ?? null;
    const value = isScalar(node) ? this.scalar(node) : this.collection(node, depth);
    if (isNode(node) && node.anchor) this.anchors.set(node.anchor, value);
    return value;
  }

  private collection(node: unknown, depth: number): Json {
    if (!isSeq(node) && !isMap(node)) return null;
    if (depth > MAX_DEPTH_LEVELS) throw new TooDeep();
    if (isSeq(node)) return node.items.map((item) => this.read(item, depth + 1));
    const members = new Map<string, Json>();
    for (const { key, value } of node.items) {
      if (!isScalar(key)) continue;
      const name = String(key.source);
      if (members.has(name)) this.repeatsKey = true;
      members.set(name, this.read(value, depth + 1));
    }
    return Object.fromEntries(members);
  }

  private scalar({ source = "", type, tag }: Scalar): Json {
    if (type !== "PLAIN" || tag?.endsWith(":str")) {
      if (source.includes("\n")) this.quotesLines = true;
      return source;
    }
    if (YAML_NUMBER.test(source)) return exactNumber(source);
    if (!WORD.test(source)) return source;
    return /^t/i.test(source) ? true : /^f/i.test(source) ? false : null;
  }
}
