import { type JsonObject, stringifyJson } from "../../core/json/json.ts";

const PREVIEW_CHARS = 160;

/** Arguments on one line. */
export function previewOf(args: JsonObject): string {
  const parts = Object.entries(args).map(([name, value]) => `${name}: ${stringifyJson(value)}`);
  return clipped(parts.join(", "), PREVIEW_CHARS);
}

/** A copy, since a slice would keep the whole of a long text in memory. */
export function clipped(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : `${[...text.slice(0, maxChars)].slice(0, -1).join("")}…`;
}
