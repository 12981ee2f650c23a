import { tryParseJson } from "../../../core/json/json.ts";
import { lastPathPart } from "../../../core/sessions/mentions.ts";

const MAX_EXCERPT_CHARS = 100_000;
/** How much comes before the first mark, in a text too long to show whole. */
const LEAD_CHARS = 2000;
const MAX_MARKS = 200;
const MAX_VALUE_CHARS = 2000;
const MAX_INDENT_LEVELS = 20;
/** A string, an empty object or list, a punctuation mark, or white space. */
const JSON_TOKEN = /"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g;

/** Text for reading. `marks` are the places where some values stand in it, as [start, end]. */
export function excerptOf(recorded: string, values: string[] = []) {
  const whole = indented(recorded);
  const marks = marksOf(whole, values);
  const start = whole.length > MAX_EXCERPT_CHARS ? Math.max(0, (marks[0]?.[0] ?? 0) - LEAD_CHARS) : 0;
  const text = whole.slice(start, start + MAX_EXCERPT_CHARS);
  return {
    text,
    marks: marks
      .filter(([, end]) => end <= start + text.length)
      .map(([from, to]) => [from - start, to - start] as const),
    omittedChars: whole.length - text.length,
  };
}

/**
 * Only whitespace changes, so that numbers, escapes and the order of keys read as they were sent. jsonc-parser's
 * formatter does the same, but takes a minute over a few kilobytes that nest deep.
 */
function indented(text: string): string {
  const isCompactJson = text.length <= MAX_EXCERPT_CHARS && /^[[{][^\n]*$/.test(text) && tryParseJson(text);
  if (!isCompactJson) return text;
  let depth = 0;
  const newLine = (step: number) => {
    depth += step;
    return `\n${"  ".repeat(Math.min(depth, MAX_INDENT_LEVELS))}`;
  };
  return text.replace(JSON_TOKEN, (token) => {
    if (token === "{" || token === "[") return token + newLine(1);
    if (token === "}" || token === "]") return newLine(-1) + token;
    return token === "," ? token + newLine(0) : token === ":" ? ": " : token.trim();
  });
}

function marksOf(text: string, values: string[]): [number, number][] {
  const wanted = [...new Set(values)].filter((value) => value && value.length <= MAX_VALUE_CHARS).slice(0, MAX_MARKS);
  const marks: [number, number][] = [];
  for (const mark of wanted.flatMap((value) => placesOf(text, value)).sort((a, b) => a[0] - b[0])) {
    if (mark[0] >= (marks.at(-1)?.[1] ?? 0)) marks.push(mark);
  }
  return marks.slice(0, MAX_MARKS);
}

/** Where the value is a whole JSON string; else where it stands on its own; else, for a path, where its name does. */
function placesOf(text: string, value: string): [number, number][] {
  const literal = (word: string) => word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  const alone = (word: string) => `(?<![A-Za-z0-9])${literal(word)}(?![A-Za-z0-9])`;
  const inJson = JSON.stringify(value).slice(1, -1);
  // Python writes every letter beyond ASCII as an escape.
  const inAscii = inJson.replace(/[\u0080-\uffff]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const quoted = `(?<=")(?:${literal(inJson)}|${literal(inAscii)})(?=")`;
  for (const pattern of [quoted, alone(value), alone(lastPathPart(value) || value)]) {
    const places: [number, number][] = [];
    for (const { index, 0: found } of text.matchAll(new RegExp(pattern, "g"))) {
      if (places.push([index, index + found.length]) >= MAX_MARKS) break;
    }
    if (places.length > 0) return places;
  }
  return [];
}
