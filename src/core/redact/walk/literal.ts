import { MAX_DEPTH_LEVELS } from "../../json/depth.ts";
import { endOfQuoted } from "../../json/json.ts";
import { readLiteral } from "../../results/documents.ts";
import { TooDeep } from "../../results/format.ts";
import { childPlace, type Place, type Visitor } from "./visitor.ts";

const PIECE =
  /["'[\]{}(),]|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?(?![\p{L}\p{N}_]|[.-]\d)|[\p{L}\p{N}_][^\s"'[\]{}(),:=<>]*/gu;
const AFTER_KEY = /\s*[:=]/y;
const IS_NUMBER = /^-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?$/;

/** Rewrites JSON or a Python literal in place, so that its spacing and the order of its keys stay as they were. */
export function walkLiteral(text: string, root: Place, visitor: Visitor): string {
  const pieces = new RegExp(PIECE);
  const containers: Place[] = [];
  let place = root;
  let rewritten = "";
  let reached = 0;
  const put = (start: number, end: number, replacement: string) => {
    rewritten += text.slice(reached, start) + replacement;
    reached = end;
  };
  const enter = (key: string) => {
    const container = containers.at(-1) ?? root;
    place = childPlace(container, key);
    return visitor.key(key, container);
  };

  for (let match = pieces.exec(text); match; match = pieces.exec(text)) {
    const { 0: piece, index: start } = match;
    const end = pieces.lastIndex;
    if ("[{(".includes(piece)) {
      if (containers.push(place) > MAX_DEPTH_LEVELS) throw new TooDeep();
    } else if ("]})".includes(piece)) {
      place = containers.pop() ?? root;
    } else if (piece === ",") {
      place = containers.at(-1) ?? root;
    } else if (piece === '"' || piece === "'") {
      const close = endOfQuoted(text, start);
      if (close < 0) continue;
      const string = unquoted(text.slice(start, close));
      pieces.lastIndex = close;
      const replacement = endsKey(text, close) ? enter(string) : visitor.value(string, place);
      if (replacement !== string) put(start, close, quoted(replacement, piece));
    } else if (IS_NUMBER.test(piece)) {
      put(start, end, visitor.number(piece, place));
    } else if (endsKey(text, end)) {
      put(start, end, enter(piece));
    } else if (!/^(?:[bu]|true|false|null)$/.test(piece)) {
      // Before a bracket it is the name of a class, and no value of the field.
      put(start, end, visitor.prose(piece, text[end] === "(" ? {} : place));
    }
  }
  return rewritten + text.slice(reached);
}

function endsKey(text: string, at: number): boolean {
  AFTER_KEY.lastIndex = at;
  return AFTER_KEY.test(text);
}

function unquoted(source: string): string {
  if (!source.includes("\\")) return source.slice(1, -1);
  const list = readLiteral(`[${source}]`)?.data;
  return Array.isArray(list) && typeof list[0] === "string" ? list[0] : source.slice(1, -1);
}

function quoted(text: string, quote: string): string {
  const json = JSON.stringify(text);
  return quote === '"' ? json : `'${json.slice(1, -1).replaceAll("'", "\\'")}'`;
}
