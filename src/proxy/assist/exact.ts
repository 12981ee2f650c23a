import { isJsonObject, type Json, type JsonObject, tryParseJson } from "../../episode/json.ts";
import { MAX_DEPTH_LEVELS } from "../../episode/results/limits.ts";
import type { Frame } from "../../mcp/frame.ts";
import type { Message, Request } from "../../mcp/message.ts";
import { spanAt } from "../../mcp/spans.ts";

const MAX_VALUE_BYTES = 4 * 2 ** 20;

/** A part of a message with every number's digits as written. Undefined if it is absent or cannot be read. */
export function exactValueAt(frame: Frame, message: Message, path: string[]): Json | undefined {
  const span = spanAt(frame.bytes, path, frame.spanOf(message));
  if (!span || span.end - span.start > MAX_VALUE_BYTES) return undefined;
  return tryParseJson(frame.bytes.toString("utf8", span.start, span.end));
}

/** A request's arguments or `_meta`. They are written out again, so what could overflow the stack counts as empty. */
export function exactParam(frame: Frame, request: Request, name: "arguments" | "_meta"): JsonObject {
  const value = exactValueAt(frame, request, ["params", name]);
  return isJsonObject(value) && nestsWithin(value, MAX_DEPTH_LEVELS) ? value : {};
}

function nestsWithin(value: Json, levels: number): boolean {
  if (!Array.isArray(value) && !isJsonObject(value)) return true;
  return levels > 0 && Object.values(value).every((inner) => nestsWithin(inner, levels - 1));
}
