import { emptyIfTooDeep } from "../../core/json/depth.ts";
import { isJsonObject, type Json, type JsonObject, tryParseJson } from "../../core/json/json.ts";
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

/** A request's arguments or `_meta`. What cannot be read counts as empty. */
export function exactParam(frame: Frame, request: Request, name: "arguments" | "_meta"): JsonObject {
  const value = exactValueAt(frame, request, ["params", name]);
  return isJsonObject(value) ? emptyIfTooDeep(value) : {};
}
