import { tryParseJson } from "../json.ts";
import { bracketed, isBracketed } from "./brackets.ts";
import type { DocumentFormat } from "./format.ts";

/** Shorter text is quick to parse whatever it holds, so it is not measured first. */
const MEASURED_FROM_CHARS = 64 * 1024;
const STARTS_AS_JSON = /^(?:\{\s*["}]|\[\s*(?:["\d[\]{-]|true|false|null))/;
const WORD_OR_NUMBER = /^(?:true|false|null|-?\d[\d.eE+-]{0,400})$/;

export const readJson: DocumentFormat = (text) => {
  if (!isBracketed(text)) return readScalar(text);
  if (!STARTS_AS_JSON.test(text)) return undefined;
  const whole = text.length < MEASURED_FROM_CHARS ? { source: text, end: text.length } : bracketed(text, 0);
  const data = whole?.end === text.length ? tryParseJson(whole.source) : undefined;
  return data === undefined ? undefined : { data };
};

/** A bare id is JSON only when it happens to be all digits, so a scalar is a line of text as well. */
const readScalar: DocumentFormat = (text) => {
  const data = (text[0] === '"' && text.endsWith('"')) || WORD_OR_NUMBER.test(text) ? tryParseJson(text) : undefined;
  return data === undefined ? undefined : { data, rest: typeof data === "string" ? data : text };
};
