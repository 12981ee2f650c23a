// The steps that must come before a lookup, such as a sign-in.
import type { Flow } from "../../flows/format.ts";
import { isJsonObject } from "../../json/json.ts";
import { valuesIn } from "../../json/values.ts";
import type { ToolResult } from "../../sessions/episode.ts";
import { cachedViews, isNotice } from "../binding/roots.ts";

/** The fields at the top of a result that are `true`. */
export function trueFields(result: ToolResult): string[] {
  const { data, structured } = cachedViews(result);
  const top = structured ?? data;
  return isJsonObject(top) ? Object.keys(top).filter((field) => top[field] === true) : [];
}

/** Servers also report a refusal or an empty search as a success. `flags` are the fields that a real success sets. */
export function succeeded(result: ToolResult, flags: string[] = []): boolean {
  if (result.failed || isNotice(result) || result.text.trim() === "") return false;
  const { data } = cachedViews(result);
  const set = trueFields(result);
  if (isJsonObject(data) && data.error) return false;
  const isEmpty = typeof data === "object" && set.length === 0 && valuesIn(data, 8).every((value) => value === "0");
  return data !== false && !isEmpty && flags.every((flag) => set.includes(flag));
}

/** Whether a result counts as a step that some lookup waits for. */
export function isStep({ on_prompt }: Flow, tool: string, result: ToolResult): boolean {
  return !!on_prompt && Object.hasOwn(on_prompt.steps, tool) && succeeded(result, on_prompt.steps[tool]);
}

/** A step that waits for no other is how a person says who they are, so a later attempt that fails undoes it. */
export function isOpeningStep(flow: Flow, tool: string): boolean {
  return !!flow.on_prompt && Object.hasOwn(flow.on_prompt.steps, tool) && conditionsOn(flow, tool).length === 0;
}

/** Whether a call of this tool would come before a step that it waits for. `done` are the steps that have succeeded. */
export function jumpsStep(flow: Flow, tool: string, done: string[]): boolean {
  return conditionsOn(flow, tool).some((anyOf) => !anyOf.some((step) => done.includes(step)));
}

/** The conditions on a tool: each lists tools, one of which must have succeeded. */
export function conditionsOn({ on_prompt }: Flow, tool: string): string[][] {
  return (on_prompt && Object.hasOwn(on_prompt.only_after, tool) && on_prompt.only_after[tool]) || [];
}
