// Callers in plain JavaScript have no types to stop them, so what they pass is checked here.

import type { Flow as EngineFlow } from "../../core/flows/format.ts";
import { parseFlow } from "../../core/flows/parse.ts";
import { toolOf } from "../../core/sessions/mcp.ts";
import type { Tool } from "../../core/sessions/tool.ts";
import { StrettoError } from "../../util/errors.ts";
import type { Flow, ToolDefinition } from "./types.ts";
import { toJson } from "./values.ts";

const checkedFlows = new WeakMap<Flow, EngineFlow>();

/** Each flow object is checked once, however many sessions serve it. */
export function checkedFlow(flow: Flow): EngineFlow {
  if (typeof flow !== "object" || flow === null) {
    throw new StrettoError("the flow that was passed is not an object", "Pass what `await loadFlow(path)` gives.");
  }
  const checked = checkedFlows.get(flow) ?? parseFlow(JSON.stringify(flow), "that was passed");
  checkedFlows.set(flow, checked);
  return checked;
}

export function checkedTools(definitions: readonly ToolDefinition[]): Tool[] {
  const next = "Pass an array of { name, inputSchema, annotations: { readOnlyHint } }.";
  if (!Array.isArray(definitions)) throw new StrettoError("`tools` is not an array", next);
  return definitions.map((definition, index) => {
    const tool = toolOf(toJson(definition));
    if (!tool) throw new StrettoError(`tools[${index}] has no name`, next);
    return tool;
  });
}

export function checkedNumber(name: string, value: number | undefined, least = 0, most = 2 ** 31 - 1) {
  if (value === undefined || (typeof value === "number" && value >= least && value <= most)) return value;
  throw new StrettoError(
    `\`${name}\` cannot be ${value}`,
    `Give a number ${least ? "above" : "from"} 0, up to ${most}.`,
  );
}
