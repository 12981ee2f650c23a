// Whether a value occurs in some text, without knowing the text's structure.

import { isJsonObject, isNumber, type Json, tryParseJson } from "../json/json.ts";
import type { ToolResult } from "./episode.ts";

const WORD_CHARACTER = /[A-Za-z0-9]/;

/** The strings and numbers in a value, as text. */
export function scalarsOf(value: Json): string[] {
  const scalars: string[] = [];
  const pending = [value];
  // The loop also reaches what it appends, so that deep nesting needs no stack.
  for (const item of pending) {
    if (typeof item === "string" || isNumber(item)) scalars.push(String(item));
    else if (Array.isArray(item) || isJsonObject(item)) for (const child of Object.values(item)) pending.push(child);
  }
  return scalars;
}

/** A result's text, and the values that it holds only in escaped or structured form. */
export function searchableTexts({ text, structured, resources = [] }: ToolResult): string[] {
  const unescaped = text.includes("\\") ? tryParseJson(text) : undefined;
  const hidden = scalarsOf([unescaped ?? null, structured ?? null, resources]);
  return hidden.length > 0 ? [text, hidden.join("\n")] : [text];
}

/** The last part of a path, which may be all that a result gave of it. Empty for any other value. */
export function lastPathPart(value: string): string {
  const slash = Math.max(value.lastIndexOf("/"), value.lastIndexOf("\\"));
  return slash < 0 ? "" : value.slice(slash + 1);
}

/** Whether the value stands in the text on its own: `12` is in "id 12", and not in "id 3125". */
export function mentions(text: string, value: string): boolean {
  if (value === "") return false;
  const runsOn = (inner: string, outer: string) => WORD_CHARACTER.test(inner) && WORD_CHARACTER.test(outer);
  for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + 1)) {
    const end = at + value.length;
    if (!runsOn(text.charAt(at), text.charAt(at - 1)) && !runsOn(text.charAt(end - 1), text.charAt(end))) return true;
  }
  return false;
}
