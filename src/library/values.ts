// Between a program's own values and JSON. An integer too large for a double is a bigint on the program's side.
import { stringify } from "lossless-json";
import { ExactNumber, isJsonObject, type Json, type JsonObject, parseJson, stringifyJson } from "../episode/json.ts";
import { listAt, objectAt, stringAt } from "../episode/members.ts";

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

export const textResult = (text: string): JsonObject => ({ content: [{ type: "text", text }] });

/** What a tool returned, as an MCP server would have sent it. */
export function mcpResultOf(value: unknown): JsonObject {
  if (typeof value === "string" || value === undefined) return textResult(value ?? "");
  try {
    const json = toJson(value);
    return isPlainlyMcpResult(json) ? json : textResult(stringifyJson(json));
  } catch {
    return { ...textResult("The tool's result cannot be written as JSON."), isError: true };
  }
}

const RESULT_KEYS = ["content", "structuredContent", "isError", "resultType", "_meta"];
const BLOCK_TYPES = ["text", "image", "audio", "resource", "resource_link"];

/** Strict, since a record of the caller's own may well have a `content` too. */
function isPlainlyMcpResult(json: Json): json is JsonObject {
  const areBlocks = listAt(json, "content")?.every((block) => BLOCK_TYPES.includes(stringAt(block, "type") ?? ""));
  return areBlocks === true && Object.keys(objectAt(json) ?? {}).every((key) => RESULT_KEYS.includes(key));
}
