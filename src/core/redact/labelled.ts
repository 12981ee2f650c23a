import { unescaped } from "./spelling.ts";

const LABEL = String.raw`(?<![\p{L}\p{N}\p{M}_-])(?<label>\p{L}[\p{L}\p{N}\p{M}_-]{0,60})`;
const MAX_VALUE_CHARS = 256;
const upTo = (end: string) => `(?<value>[^${end}]{1,${MAX_VALUE_CHARS}})`;

const PAIRS = [
  `${LABEL}["']? ?[:=] ?"${upTo('"')}`,
  `${LABEL}["']? ?[:=] ?'${upTo("'")}`,
  String.raw`["']${LABEL}["'] ?: ?(?<value>\d+)`,
  String.raw`<(?:\w{1,20}:)?${LABEL}(?: [^<>]{0,${MAX_VALUE_CHARS}})?>${upTo("<")}</`,
  String.raw`[({,] ?${LABEL}(?:=|: )${upTo(String.raw`\n,=:(){}"'`)}(?=, \w+(?:=|: )| ?[)}])`,
  `[?&]${LABEL}=${upTo(String.raw`\s&#"'`)}`,
].map((source) => new RegExp(source, "gu"));

/**
 * The labels and values in text that no parser reads as a document: JSON that was cut short or is quoted in a
 * sentence, a printed object, XML, a query string.
 */
export function* labelledValues(source: string): Generator<{ label: string; value: string }> {
  if (!/[:=>]/.test(source)) return;
  const text = unescaped(source);
  for (const pair of PAIRS) {
    for (const { groups: { label = "", value = "" } = {} } of text.matchAll(pair)) yield { label, value };
  }
}
