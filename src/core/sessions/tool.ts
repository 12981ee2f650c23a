import { isJsonObject, type JsonObject } from "../json/json.ts";
import { memberAt } from "../json/members.ts";

/** One entry of a `tools/list` result. */
export interface Tool {
  name: string;
  description?: string;
  inputSchema?: JsonObject;
  outputSchema?: JsonObject;
  annotations?: { readOnlyHint?: boolean };
  execution?: { taskSupport?: string };
  /** Only the marks that bear on lookups. */
  _meta?: JsonObject;
}

/** A mark by which a tool refuses calls that nobody sees. */
export function barOf(tool: Tool | undefined): "hidden-from-model" | "needs-user" | undefined {
  const meta = tool?._meta;
  if (!meta) return undefined;
  const visibility = memberAt(meta, "ui", "visibility") ?? ["model"];
  if (![visibility].flat().includes("model") || meta["openai/visibility"] === "private") return "hidden-from-model";
  return meta["anthropic/requiresUserInteraction"] ? "needs-user" : undefined;
}

/** The arguments that a tool declares. `names` is absent for a tool whose schema is not known. */
export function argumentsOf({ inputSchema }: Tool): { names?: string[]; required: string[] } {
  const { properties, required } = inputSchema ?? {};
  return {
    names: inputSchema && (isJsonObject(properties) ? Object.keys(properties) : []),
    required: Array.isArray(required) ? required.map(String) : [],
  };
}

/** The declared defaults of a tool's optional arguments, if it has any. */
export function defaultsOf(tool: Tool | undefined): JsonObject | undefined {
  const properties = tool?.inputSchema?.properties;
  if (!tool || !isJsonObject(properties)) return undefined;
  const { required } = argumentsOf(tool);
  const defaults = Object.entries(properties).flatMap(([name, schema]) =>
    isJsonObject(schema) && schema.default !== undefined && !required.includes(name)
      ? [[name, schema.default] as const]
      : [],
  );
  return defaults.length > 0 ? Object.fromEntries(defaults) : undefined;
}

/** Who said that a tool only reads. */
export type Voucher = "server" | "user";

/**
 * The rule on reads. The server's mark decides; the user's word counts only where the server marks nothing.
 * Returns undefined for a tool that must be treated as a write.
 */
export function readVoucher(tool: Tool | undefined, userVouches: boolean): Voucher | undefined {
  const mark: unknown = tool?.annotations?.readOnlyHint;
  if (mark === true) return "server";
  return userVouches && (mark === undefined || mark === null) ? "user" : undefined;
}

/** Adds a tool to a list. Of two entries under one name, the one that promises less stays. Returns whether this does. */
export function addTool(tools: Map<string, Tool>, tool: Tool): boolean {
  const promiseOf = (entry: Tool) =>
    2 * [false, undefined, true].indexOf(entry.annotations?.readOnlyHint) - (barOf(entry) ? 1 : 0);
  const twin = tools.get(tool.name);
  if (twin && promiseOf(twin) <= promiseOf(tool)) return false;
  tools.set(tool.name, tool);
  return true;
}

/** How Claude Code and Codex name an MCP server's tool to the model. */
export const serverToolName = (server: string, tool: string): string =>
  `mcp__${server.replace(/[^\w-]/g, "_")}__${tool}`;
