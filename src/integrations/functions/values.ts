// Between a program's own values and JSON. An integer too large for a double is a bigint on the program's side.
import { stringify } from "lossless-json";
import { emptyIfTooDeep } from "../../core/json/depth.ts";
import {
  ExactNumber,
  isJsonObject,
  type Json,
  type JsonObject,
  parseJson,
  stringifyJson,
} from "../../core/json/json.ts";
import { listAt, objectAt, stringAt } from "../../core/json/members.ts";
import { toolResultOf } from "../../core/sessions/mcp.ts";
import type { ServerResult } from "../../runtime/pacing/refusal.ts";
import { causeOf } from "../../util/errors.ts";

/** Throws on a value that JSON cannot hold, such as one that contains itself. */
export function toJson(value: unknown): Json {
  return parseJson(stringify(value) ?? "null");
}

export function fromJson(object: JsonObject): Record<string, unknown> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, plainValue(value)]));
}

function plainValue(value: Json): unknown {
  if (value instanceof ExactNumber) {
    const number = Number(value.digits);
    return /^-?\d+$/.test(value.digits) && !Number.isSafeInteger(number) ? BigInt(value.digits) : number;
  }
  if (Array.isArray(value)) return value.map(plainValue);
  return isJsonObject(value) ? fromJson(value) : value;
}

/** A call's arguments. Where JSON cannot hold them, the runner must still hear of the call. */
export function jsonArguments(args: unknown): JsonObject {
  try {
    return emptyIfTooDeep(objectAt(toJson(args)) ?? {});
  } catch {
    return {};
  }
}

/** How a call ended. */
export interface WrittenResult {
  /** The result that an MCP server would have sent. */
  json: string;
  result: ServerResult;
}

function textResult(text: string, isError?: true): WrittenResult {
  const json = JSON.stringify({ content: [{ type: "text", text }], isError });
  return { json, result: { text, failed: isError === true } };
}

/** What a tool returned. All that can fail on a program's own value is done here, so that it cannot fail later. */
export function mcpResultOf(value: unknown): WrittenResult {
  try {
    if (typeof value === "string" || value === undefined) return textResult(value ?? "");
    const parsed = toJson(value);
    const json = stringifyJson(parsed);
    return isPlainlyMcpResult(parsed) ? { json, result: toolResultOf(parsed) } : textResult(json);
  } catch {
    return textResult("The tool's result cannot be written as JSON.", true);
  }
}

/** What a tool threw, which may be any value. */
export function failureResultOf(error: unknown): WrittenResult {
  try {
    const { json, result } = textResult(causeOf(error), true);
    return { json, result: { ...result, ...httpDetailsOf(error) } };
  } catch {
    return textResult("The tool failed.", true);
  }
}

interface HttpError {
  status?: unknown;
  statusCode?: unknown;
  headers?: Headers | Record<string, unknown>;
  response?: HttpError;
}

/** HTTP clients and API libraries put these on their errors, or on the error's `response`. */
function httpDetailsOf(error: unknown): Pick<ServerResult, "status" | "retryAfter"> {
  const thrown: HttpError = Object(error);
  const { statusCode, status = statusCode, headers } = thrown.response ?? thrown;
  const wait = headers instanceof Headers ? headers.get("retry-after") : headers?.["retry-after"];
  return { status: Number(status), retryAfter: wait?.toString() };
}

const RESULT_KEYS = ["content", "structuredContent", "isError", "resultType", "_meta"];
const BLOCK_TYPES = ["text", "image", "audio", "resource", "resource_link"];

/** Strict, since a record of the caller's own may well have a `content` too. */
function isPlainlyMcpResult(json: Json): boolean {
  const areBlocks = listAt(json, "content")?.every((block) => BLOCK_TYPES.includes(stringAt(block, "type") ?? ""));
  return areBlocks === true && Object.keys(objectAt(json) ?? {}).every((key) => RESULT_KEYS.includes(key));
}
