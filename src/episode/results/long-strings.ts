import { isJsonObject, type Json, tryParseJson } from "../json.ts";
import { endOfQuoted } from "./brackets.ts";

const LONG_STRING_CHARS = 128;
/** JSON has no other way to spell this character, so a string that starts with it can always be seen and set aside. */
const STAND_IN = '"\\u0000';

/**
 * `tryParseJson` for large text of bounded depth. The parser that keeps numbers exact builds a string one character at
 * a time, ten times slower than `JSON.parse`, so long strings are parsed apart and put back.
 */
export function parseAroundLongStrings(text: string): Json | undefined {
  const strings: string[] = [];
  let skeleton = "";
  let from = 0;
  for (let start = text.indexOf('"'), end = 0; start >= 0; start = text.indexOf('"', end)) {
    end = endOfQuoted(text, start);
    if (end < 0) return undefined;
    if (end - start < LONG_STRING_CHARS && !text.startsWith(STAND_IN, start)) continue;
    skeleton += `${text.slice(from, start)}${STAND_IN}${strings.length}"`;
    strings.push(text.slice(start, end));
    from = end;
  }
  const tree = tryParseJson(skeleton + text.slice(from));
  if (tree === undefined || strings.length === 0) return tree;
  try {
    return restored(tree, JSON.parse(`[${strings.join(",")}]`));
  } catch {
    return undefined;
  }
}

function restored(tree: Json, strings: string[]): Json {
  const original = (text: string) => (text[0] === "\0" ? (strings[Number(text.slice(1))] ?? text) : text);
  if (typeof tree === "string") return original(tree);
  if (Array.isArray(tree)) return tree.map((item) => restored(item, strings));
  if (!isJsonObject(tree)) return tree;
  return Object.fromEntries(Object.entries(tree).map(([key, member]) => [original(key), restored(member, strings)]));
}
