import { type Json, tryParseJson } from "../../episode/json.ts";
import type { Frame } from "../../mcp/frame.ts";
import type { Message } from "../../mcp/message.ts";
import { spanAt } from "../../mcp/spans.ts";

const MAX_VALUE_BYTES = 4 * 2 ** 20;

/** A part of a message with every number's digits as written. Undefined if it is absent, too large or too deep. */
export function exactValueAt(frame: Frame, message: Message, path: string[]): Json | undefined {
  const span = spanAt(frame.bytes, path, frame.spanOf(message));
  if (!span || span.end - span.start > MAX_VALUE_BYTES) return undefined;
  return tryParseJson(frame.bytes.toString("utf8", span.start, span.end));
}
