import { type Json, tryParseJson } from "../json/json.ts";
import { endOfQuoted } from "../json/quoted.ts";
import { bracketed, isBracketed } from "./brackets.ts";
import type { DocumentFormat } from "./format.ts";

/** Shorter text is quick to parse, so it is not measured first. */
const LARGE_CHARS = 64 * 1024;
const STARTS_AS_JSON = /^(?:\{\s*["}]|\[\s*(?:["\d[\]{-]|true|false|null))/;
const WORD_OR_NUMBER = /^(?:true|false|null|-?\d[\d.eE+-]{0,400})$/;

export const readJson: DocumentFormat = (text) => {
  if (!isBracketed(text)) return readScalar(text);
  if (!STARTS_AS_JSON.test(text)) return undefined;
  const data = text.length < LARGE_CHARS ? tryParseJson(text) : parseLarge(text);
  return data === undefined ? undefined : { data };
};

function parseLarge(text: string): Json | undefined {
  const whole = bracketed(text, 0);
  return whole?.end === text.length ? tryParseJson(whole.source) : undefined;
}

/** A bare id is JSON only when it happens to be all digits, so a scalar is a line of text as well. */
const readScalar: DocumentFormat = (text) => {
  const isScalar = text[0] === '"' ? endOfQuoted(text, 0) === text.length : WORD_OR_NUMBER.test(text);
  const data = isScalar ? tryParseJson(text) : undefined;
  return data === undefined ? undefined : { data, rest: typeof data === "string" ? data : text };
};
