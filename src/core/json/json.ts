import { orUndefined } from "../../util/errors.ts";

/** Counts the exact numbers that `JSON.stringify` has met. */
let exactNumbersMet = 0;

/** A number that JavaScript would round or spell differently, such as `9007199254740993` or `1.0`. */
export class ExactNumber {
  readonly digits: string;

  constructor(digits: string) {
    this.digits = digits;
  }

  toString(): string {
    return this.digits;
  }

  /** Only for reports that go through `JSON.stringify`. Anything sent to a server goes through `stringifyJson`. */
  toJSON(): number | string {
    exactNumbersMet++;
    const value = Number(this.digits);
    return String(value) === numberIdentity(this) ? value : this.digits;
  }
}

export type Json = string | number | ExactNumber | boolean | null | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);
}

export function isNumber(value: unknown): value is number | ExactNumber {
  return typeof value === "number" || value instanceof ExactNumber;
}

/** Reads a JSON number, keeping its digits when a double would not give them back. */
export function exactNumber(digits: string): number | ExactNumber {
  const value = Number(digits);
  return String(value) === digits ? value : new ExactNumber(digits);
}

// Errs toward a match: digits inside a string only cost a scan.
const MAY_HOLD_INEXACT_NUMBER = /(?:^|[:,[])\s*(?:-0|-?\d[\d.]{15}|-?\d+\.\d*0(?!\d)|-?[\d.]+[eE]|-?0\.0{6})/;

/**
 * Like `JSON.parse`, but every number keeps its digits. Throws on text that is not JSON or nests too deep.
 * Parsers written in JavaScript build a string one character at a time, and would hold a large result up for seconds.
 */
export function parseJson(text: string): Json {
  const rounded: Json = JSON.parse(text);
  const quoted = MAY_HOLD_INEXACT_NUMBER.test(text) ? quoteInexactNumbers(text) : undefined;
  return quoted === undefined ? rounded : withDigits(rounded, JSON.parse(quoted));
}

/** Valid JSON with quotes around each number that a double would not give back, if it has any. */
function quoteInexactNumbers(text: string): string | undefined {
  const tokens = /"|[-\d][-+.\deE]*/g;
  const pieces: string[] = [];
  let from = 0;
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
    if (token[0] === '"') tokens.lastIndex = endOfQuoted(text, token.index);
    else if (exactNumber(token[0]) instanceof ExactNumber) {
      pieces.push(text.slice(from, token.index), token[0]);
      from = tokens.lastIndex;
    }
  }
  return pieces.length > 0 ? `${pieces.join('"')}"${text.slice(from)}` : undefined;
}

/** Changes `rounded` in place. The two trees differ only where a number was quoted. */
function withDigits(rounded: Json, quoted: Json): Json {
  if (typeof rounded === "number" && typeof quoted === "string") return new ExactNumber(quoted);
  if (Array.isArray(rounded) && Array.isArray(quoted)) {
    for (const [i, item] of rounded.entries()) rounded[i] = withDigits(item, quoted[i] ?? null);
  } else if (isJsonObject(rounded) && isJsonObject(quoted)) {
    for (const key of Object.keys(rounded)) rounded[key] = withDigits(rounded[key] ?? null, quoted[key] ?? null);
  }
  return rounded;
}

export const tryParseJson = (text: string): Json | undefined => orUndefined(() => parseJson(text));

/** Like `JSON.stringify`, but every number has the digits that were read. */
export function stringifyJson(value: Json): string {
  // The engine's own is many times faster, and most values hold no exact number.
  const metBefore = exactNumbersMet;
  const text = JSON.stringify(value);
  return exactNumbersMet === metBefore ? text : serialise(value, definedKeys, String);
}

const definedKeys = (object: JsonObject) => Object.keys(object).filter((key) => object[key] !== undefined);

/** Compact JSON that is the same for equal values: keys are sorted, and `1.0` is `1`. */
export function canonicalJson(value: Json): string {
  return serialise(value, (object) => Object.keys(object).sort(), numberIdentity);
}

/** The same text for two numbers exactly when they are equal. */
export function numberIdentity(value: number | ExactNumber): string {
  if (typeof value === "number") return String(value);
  const [mantissa = "", exponent = ""] = value.digits.toLowerCase().split("e");
  const trimmed = mantissa.includes(".") ? mantissa.replace(/(?<!0)0+$/, "").replace(/\.$/, "") : mantissa;
  const double = Number(value.digits);
  const isShort = trimmed.replace(/^[-0.]+/, "").replace(".", "").length <= 15 && exponent.length <= 3;
  return isShort && Number.isFinite(double) ? String(double) : exponent ? `${trimmed}e${exponent}` : trimmed;
}

function serialise(
  value: Json,
  keysOf: (object: JsonObject) => string[],
  spell: (value: ExactNumber) => string,
): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (value instanceof ExactNumber) return spell(value);
  if (Array.isArray(value)) return `[${value.map((item) => serialise(item, keysOf, spell)).join(",")}]`;
  const members = keysOf(value).map((key) => `${JSON.stringify(key)}:${serialise(value[key] ?? null, keysOf, spell)}`);
  return `{${members.join(",")}}`;
}

/** The index after the quote that closes the one at `start`, or -1. */
export function endOfQuoted(text: string, start: number): number {
  const quote = text.charCodeAt(start);
  for (let at = start + 1; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === quote) return at + 1;
    if (code === 0x0a) break;
    if (code === 0x5c) at++;
  }
  return -1;
}
