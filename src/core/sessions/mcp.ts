import { emptyIfTooDeep } from "../json/depth.ts";
import { isJsonObject, type Json, type JsonObject, stringifyJson } from "../json/json.ts";
import { listAt, memberAt, objectAt, objectsAt, stringAt } from "../json/members.ts";
import type { ToolResult } from "./episode.ts";
import { HOST_ARGUMENT } from "./host-argument.ts";
import type { Tool } from "./tool.ts";

/** Reads the `result` of a `tools/call`. */
export function toolResultOf(mcpResult: Json): ToolResult {
  const { structuredContent: structured, isError } = isJsonObject(mcpResult) ? mcpResult : {};
  const blocks = objectsAt(mcpResult, "content");
  const stringsOf = (type: string, key: string) =>
    blocks.flatMap((block) => (block.type === type ? (stringAt(block, key) ?? []) : []));
  const texts = stringsOf("text", "text");
  const resources = stringsOf("resource_link", "uri");
  const others = blocks.filter((block) => block.type !== "text" || !isForTheModel(block));
  const attached = others.flatMap((block) => stringAt(block, "resource", "text") ?? []).join("\n");
  const hasStructure = structured !== undefined && structured !== null;
  return {
    text: texts.length === 0 && hasStructure ? structureAsText(structured) : texts.join("\n"),
    failed: isError === true,
    ...(hasStructure && { structured }),
    ...(resources.length > 0 && { resources }),
    ...(others.length > 0 && { attached }),
  };
}

function isForTheModel(block: JsonObject): boolean {
  return listAt(block, "annotations", "audience")?.includes("assistant") ?? true;
}

function structureAsText(structured: Json): string {
  try {
    return stringifyJson(structured);
  } catch {
    // It nests deeper than the stack, so nothing could search it for values either.
    return "";
  }
}

/** Reads the `error` of a JSON-RPC answer to a `tools/call`. */
export function failureOf(rpcError: Json | undefined): ToolResult {
  return { text: stringAt(rpcError, "message") ?? "", failed: true };
}

const META_MARKS = ["anthropic/requiresUserInteraction", "anthropic/maxResultSizeChars", "openai/visibility"];

/** Reads one entry of a `tools/list` result. */
export function toolOf(entry: Json): Tool | undefined {
  const name = stringAt(entry, "name");
  if (name === undefined) return undefined;
  const description = stringAt(entry, "description");
  const inputSchema = objectAt(entry, "inputSchema");
  const outputSchema = objectAt(entry, "outputSchema");
  const mark = objectAt(entry, "annotations")?.readOnlyHint ?? undefined;
  const taskSupport = stringAt(entry, "execution", "taskSupport");
  const visibility = memberAt(entry, "_meta", "ui", "visibility");
  const marks = META_MARKS.map((key) => [key, memberAt(entry, "_meta", key)]).filter(([, mark]) => mark !== undefined);
  if (visibility !== undefined) marks.push(["ui", { visibility }]);
  return {
    name,
    ...(description !== undefined && { description }),
    ...(inputSchema && { inputSchema: emptyIfTooDeep(inputSchema) }),
    ...(outputSchema && { outputSchema: emptyIfTooDeep(outputSchema) }),
    // A mark that is not a boolean promises nothing, so it counts as "not read-only".
    ...(mark !== undefined && { annotations: { readOnlyHint: mark === true } }),
    ...(taskSupport !== undefined && { execution: { taskSupport } }),
    ...(marks.length > 0 && { _meta: emptyIfTooDeep(Object.fromEntries(marks)) }),
  };
}

/** A call's arguments without the one that the host added for itself, unless the tool declares it too. */
export function withoutHostArguments(args: JsonObject, tool: Tool | undefined): JsonObject {
  if (!(HOST_ARGUMENT in args) || HOST_ARGUMENT in (objectAt(tool?.inputSchema, "properties") ?? {})) return args;
  const { [HOST_ARGUMENT]: _, ...own } = args;
  return own;
}
