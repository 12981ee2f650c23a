import type { FlowSummary, ShownLookup } from "./show.ts";
import {
  chanceOf,
  copiedOf,
  EVIDENCE_KEY,
  NO_LOOKUPS,
  originOf,
  ruleOf,
  supportOf,
  voucherOf,
  warningsOf,
  weightOf,
} from "./wording.ts";

export function flowInWords(summary: FlowSummary): string {
  const { domain, tools, sites } = summary;
  const name = domain ? `The ${domain} flow` : "This flow";
  if (tools.length === 0) return `${originOf(summary)} ${NO_LOOKUPS}`;
  const width = Math.max(...tools.map(({ name }) => name.length));
  const warnings = warningsOf(summary);
  const weighs = sites.some(({ lookups }) => lookups.some(({ active, evidence }) => active && evidence.length > 0));
  const blocks = [
    [
      `${name} may call these tools, and no others:`,
      ...tools.map((tool) => `${tool.name.padEnd(width)}  ${voucherOf(tool)}`),
    ],
    ...(warnings.length > 0 ? [["Look twice:", ...warnings]] : []),
    ...sites.map(({ site, lookups }) => [`After ${site}`, ...lookups.flatMap(lookupLines)]),
  ];
  const footer = [originOf(summary), ruleOf(summary), ...(weighs ? [EVIDENCE_KEY] : []), copiedOf(summary)];
  return [...blocks.map((lines) => lines.join("\n  ")), footer.join("\n")].join("\n\n");
}

function lookupLines(lookup: ShownLookup): string[] {
  const details = [
    ...lookup.arguments.map(({ name, source }) => `${name} ← ${source}`),
    supportOf(lookup),
    ...(lookup.active ? lookup.evidence : []).map((evidence) => `${weightOf(evidence)} when ${evidence.name}`),
  ];
  return [`look up ${lookup.tool} (${chanceOf(lookup)})`, ...details.map((line) => `  ${line}`)];
}
