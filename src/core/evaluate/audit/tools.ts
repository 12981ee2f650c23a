import { lookupsOf, toolsLookedUp } from "../../flows/bindings.ts";
import type { Flow } from "../../flows/format.ts";
import { type ReadRefusal, refusalOf } from "../../predict/speculator.ts";
import { argumentsOf, type Tool } from "../../sessions/tool.ts";
import type { AuditFinding } from "./finding.ts";

const REFUSALS: Record<ReadRefusal, [AuditFinding["kind"], string]> = {
  "not-in-flow": ["not-read-only", "is not among the flow's read-only tools"],
  "not-listed": ["tool-changed", "is no longer listed by the server"],
  "marked-as-write": ["not-read-only", "is now marked as not read-only"],
  unmarked: ["not-read-only", "has lost its read-only mark"],
  "needs-tasks": ["tool-changed", "can now only be called as a task"],
  "hidden-from-model": ["tool-changed", "is now hidden from the model"],
  "needs-user": ["tool-changed", "now needs the user's approval for each call"],
};

/** How the server's tools differ from those that the flow knew. A change that stops no lookup is only a note. */
export function toolDrift(flow: Flow, tools: Tool[]): { findings: AuditFinding[]; notes: string[] } {
  if (tools.length === 0)
    return { findings: [], notes: ["The sessions hold no tool list, so tools were not checked."] };
  const live = new Map(tools.map((tool) => [tool.name, tool]));
  const findings: AuditFinding[] = [];
  const notes: string[] = [];
  const called = toolsLookedUp(flow);
  for (const tool of called) {
    const refusal = refusalOf(flow, tool, live.get(tool));
    if (refusal) {
      const [kind, why] = REFUSALS[refusal];
      findings.push({ kind, tool, text: `${tool} ${why}, so it is not looked up` });
    }
    const [was, is] = [flow.tools[tool], live.get(tool)];
    const names = is && argumentsOf(is).names;
    if (names && was?.arguments.toSorted().join() !== names.toSorted().join()) {
      notes.push(
        `${tool} now takes ${names.join(", ") || "no arguments"}; it took ${was?.arguments.join(", ") || "none"}.`,
      );
    }
    if (is && is.description !== was?.description) notes.push(`${tool} has a new description.`);
  }
  for (const site of new Set(lookupsOf(flow).map(({ site }) => site))) {
    if (live.has(site) || called.includes(site) || !Object.hasOwn(flow.tools, site)) continue;
    findings.push({ kind: "tool-changed", tool: site, text: `${site} is no longer listed, so nothing follows it` });
  }
  for (const { name: binding, lookup } of lookupsOf(flow)) {
    const [was, is] = [flow.tools[lookup.tool], live.get(lookup.tool)];
    if (!was || !is) continue;
    const { names, required } = argumentsOf(is);
    const passed = Object.keys(lookup.args);
    const faults = [
      ...passed
        .filter((arg) => was.arguments.includes(arg) && names?.includes(arg) === false)
        .map((arg) => `no longer takes ${arg}`),
      ...required
        .filter((arg) => !passed.includes(arg) && !was.required.includes(arg))
        .map((arg) => `now requires ${arg}`),
    ];
    if (faults.length === 0) continue;
    findings.push({
      kind: "tool-changed",
      tool: is.name,
      binding,
      text: `${binding}: the tool ${faults.join(" and ")}`,
    });
  }
  return { findings, notes };
}
