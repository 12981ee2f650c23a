import { lookupsOf } from "../../core/flows/bindings.ts";
import { objectAt } from "../../core/json/members.ts";
import { toleranceOnceDeclared } from "../../core/predict/delivery.ts";
import { APPENDIX_KEY } from "../../core/sessions/appendix.ts";
import type { Tool } from "../../core/sessions/tool.ts";
import { budgetOf } from "../../hosts/budget.ts";
import { shellWord } from "../../util/text.ts";
import { restrictionsOn } from "../setup/held-back.ts";
import { SUGGESTED_HOLDOUT } from "../setup/next-step.ts";
import { type Finding, failure, ok, warning } from "./finding.ts";
import type { LiveServer } from "./lookups.ts";

/** Whether this host will show its model the lookups that ride on this server's results. */
export function checkDelivery(server: LiveServer): Finding[] {
  const { host, entry, tools, policy, flow } = server;
  const { shows, size: hostLimit } = budgetOf(host.clientName);
  const { delivery = "both", max_chars = hostLimit } = policy;
  const limit = Math.min(max_chars, restrictionsOn(server).maxSize({ name: "" }));
  const wrap = (flags: string) => `\`stretto wrap ${shellWord(entry.name)} ${flags}\``;
  const findings: Finding[] = [];

  const carriers = tools.filter((tool) => tool.outputSchema && (!flow || Object.hasOwn(flow.sites, tool.name)));
  const hidden = { text: carriers, both: carriers.filter(refusesOurKey), unstructured: [] }[delivery];
  if (shows === "structure" && hidden.length > 0) {
    const names = hidden.map((tool) => tool.name).join(", ");
    const detail = `${host.title} shows only structuredContent, and that of ${names} will not carry lookups`;
    const flags = delivery === "text" ? "--unset flow-delivery" : "--set flow-delivery=unstructured";
    findings.push(
      flow
        ? failure("delivery", detail, `Run ${wrap(flags)}.`)
        : warning("delivery", detail, `When you serve a flow, use ${wrap(`--flow ${flags}`)}.`),
    );
  }

  const tooLarge = (flow ? lookupsOf(flow) : []).filter(({ lookup }) => lookup.result_chars > limit);
  if (tooLarge.length > 0) {
    const names = [...new Set(tooLarge.map(({ lookup }) => lookup.tool))].join(", ");
    const fix = `If ${host.title} is set to show more, say so with ${wrap("--set flow-max-chars=N")}.`;
    findings.push(warning("delivery", `results of ${names} are mostly over the limit of ${limit} characters`, fix));
  }

  if (host.caveat && !policy.holdout) {
    const fix = `Once you serve a flow, measure what it saves with ${wrap(`--holdout ${SUGGESTED_HOLDOUT}`)}.`;
    findings.push(warning("delivery", host.caveat, fix));
  }
  const shown = `${host.title} is expected to show lookups, in results of up to ${limit} characters`;
  return findings.length > 0 ? findings : [ok("delivery", shown)];
}

/** The proxy declares its key in a closed schema, so only the schema's other rules can stand in the way. */
function refusesOurKey({ outputSchema }: Tool): boolean {
  // The list came through the proxy, so the key may be there already.
  const { [APPENDIX_KEY]: _, ...properties } = objectAt(outputSchema, "properties") ?? {};
  return toleranceOnceDeclared({ ...outputSchema, properties }) === "nothing";
}
