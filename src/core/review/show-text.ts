import type { FlowSummary, ShownLookup } from "./show.ts";
import * as wording from "./wording.ts";

export function flowInWords(summary: FlowSummary): string {
  const { domain, tools, sites } = summary;
  const name = domain ? `The ${domain} flow` : "This flow";
  if (tools.length === 0) return `${wording.originOf(summary)} ${wording.NO_LOOKUPS}`;
  const width = Math.max(...tools.map(({ name }) => name.length));
  const warnings = wording.warningsOf(summary);
  const weighs = sites.some(({ lookups }) => lookups.some(({ active, evidence }) => active && evidence.length > 0));
  const blocks = [
    [
      `${name} may call these tools, and no others:`,
      ...tools.map((tool) => `${tool.name.padEnd(width)}  ${wording.voucherOf(tool)}`),
    ],
    ...(warnings.length > 0 ? [["Look twice:", ...warnings]] : []),
    ...sites.map(({ site, lookups }) => [`After ${site}`, ...lookups.flatMap(lookupLines)]),
  ];
  const footer = [
    wording.originOf(summary),
    wording.ruleOf(summary),
    ...(weighs ? [wording.EVIDENCE_KEY] : []),
    wording.copiedOf(summary),
  ];
  return [...blocks.map((lines) => lines.join("\n  ")), footer.join("\n")].join("\n\n");
}

function lookupLines(lookup: ShownLookup): string[] {
  const details = [
    ...lookup.arguments.map(({ name, source }) => `${name} ← ${source}`),
    ...wording.conditionsOf(lookup),
    wording.supportOf(lookup),
    ...(lookup.active ? lookup.evidence : []).map((evidence) => `${wording.weightOf(evidence)} when ${evidence.name}`),
  ];
  return [`look up ${lookup.tool} (${wording.chanceOf(lookup)})`, ...details.map((line) => `  ${line}`)];
}
