// Reads tool calls and their answers out of MCP messages.
import { emptyIfTooDeep } from "../../core/json/depth.ts";
import { isJsonObject, type Json, type JsonObject, tryParseJson } from "../../core/json/json.ts";
import { labelAt, numberAt } from "../../core/json/members.ts";
import { failureOf, toolResultOf } from "../../core/sessions/mcp.ts";
import type { Frame } from "../../mcp/frame.ts";
import { fieldsOf, type Message, type Request, type Response, textOf } from "../../mcp/message.ts";
import { spanAt } from "../../mcp/spans.ts";
import type { ServerResult } from "../../runtime/pacing/refusal.ts";

const MAX_VALUE_BYTES = 4 * 2 ** 20;
const BAD_GATEWAY = 502;
const GATEWAY_TIMEOUT = 504;
const FINAL_TASK_STATES = new Set<unknown>(["completed", "failed", "cancelled"]);

export interface Answer {
  frame: Frame;
  response: Response;
}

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

/** What a tool gave, unless the answer is only a step toward that, or is too large to be searched for values. */
export function finalResultOf({ frame, response }: Answer): ServerResult | undefined {
  if (!response.result) {
    const error = exactValueAt(frame, response, ["error"]);
    const { status = numberAt(error, "code"), headers } = frame.context;
    const retryAfter =
      headers?.["retry-after"] ?? labelAt(error, "data", "retryAfter") ?? labelAt(error, "data", "retry_after");
    return { ...failureOf(error), status, retryAfter };
  }
  const { resultType = "complete", task, content } = response.result;
  if (resultType !== "complete" || (task !== undefined && content === undefined)) return undefined;
  const result = exactValueAt(frame, response, ["result"]);
  return result === undefined ? undefined : toolResultOf(result);
}

/** Whether the connection or a gateway gave up on a request, which the server may still be carrying out. */
export function wasCutOff({ frame }: Answer): boolean {
  return frame.context.status === BAD_GATEWAY || frame.context.status === GATEWAY_TIMEOUT;
}

/** The id of the unfinished task that a server gave in place of a result, in either revision's shape. */
export function startedTask({ response: { result = {} } }: Answer): string | undefined {
  const task = result.task === undefined && result.resultType === "task" ? result : fieldsOf(result.task);
  return FINAL_TASK_STATES.has(task.status) ? undefined : textOf(task.taskId);
}

/** The id of the task that this message says has ended. */
export function endedTask(message: Message): unknown {
  const fields = message.kind === "response" ? message.result : message.params;
  return FINAL_TASK_STATES.has(fields?.status) ? fields?.taskId : undefined;
}
