import { toolsLookedUp } from "../../../core/flows/bindings.ts";
import type { Flow } from "../../../core/flows/format.ts";
import { type ReadRefusal, refusalOf } from "../../../core/predict/speculator.ts";
import { entryOf } from "../../../util/collections.ts";
import type { LiveTools } from "../assist/live-tools.ts";

const REASONS: Record<ReadRefusal, (tools: string[]) => string> = {
  "not-in-flow": () => "the flow does not hold it as a read",
  "not-listed": () => "the server does not list it",
  "marked-as-write": () => "the server marks it readOnlyHint: false",
  unmarked: (tools) =>
    `the server does not mark it readOnlyHint: true; if it only reads, learn again with --reads ${tools.join(",")}`,
  "needs-tasks": () => "it only runs as a task",
};

/** One line on which of a flow's lookups the rule on reads forbids on this server, if any. */
export function refusalNotice(flow: Flow, tools: LiveTools, only: string[] | undefined): string | undefined {
  const refused = new Map<ReadRefusal, string[]>();
  for (const tool of toolsLookedUp(flow)) {
    const refusal = only?.includes(tool) === false ? undefined : refusalOf(flow, tool, tools.get(tool));
    if (refusal) entryOf(refused, refusal, () => []).push(tool);
  }
  const parts = [...refused].map(([refusal, names]) => `${names.join(" or ")} (${REASONS[refusal](names)})`);
  return parts.length > 0 ? `only read-only tools are looked up, so not ${parts.join(", nor ")}` : undefined;
}
