import type { FlowDiff } from "./diff.ts";
import { diffHeadline, diffSections } from "./diff-text.ts";
import { flowInMermaid } from "./mermaid.ts";
import type { FlowSummary, ShownLookup } from "./show.ts";
import * as wording from "./wording.ts";

const oneLine = (text: string): string => text.replace(/\s*[\r\n]\s*/g, " ");

/** Names come from servers, so nothing in them may become markup. An underscore inside a word is none. */
function plain(text: string): string {
  return oneLine(text).replace(
    /[\\`*[\]<>|&~$@#!]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|:(?=\/\/)|(?<=www)\./gu,
    "\\$&",
  );
}

function code(text: string): string {
  const longest = Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const [fence, pad] = ["`".repeat(longest + 1), longest > 0 ? " " : ""];
  return fence + pad + oneLine(text) + pad + fence;
}

const list = (items: string[]): string => items.map((item) => `- ${item}`).join("\n");

export function flowInMarkdown(summary: FlowSummary): string {
  const { domain, tools, sites } = summary;
  const title = `## ${domain ? `The ${plain(domain)} flow` : "The flow"}`;
  if (tools.length === 0) return `${title}\n\n${wording.originOf(summary)} ${wording.NO_LOOKUPS}`;
  const warnings = wording.warningsOf(summary);
  return [
    title,
    "It may call these tools, and no others:",
    list(tools.map((tool) => `${code(tool.name)}: ${wording.voucherOf(tool)}`)),
    ...(warnings.length > 0 ? ["### Look twice", list(warnings.map(plain))] : []),
    "### Lookups",
    `${wording.originOf(summary)} ${wording.ruleOf(summary)}`,
    `\`\`\`mermaid\n${flowInMermaid(summary)}\n\`\`\``,
    ...sites.flatMap(({ site, lookups }) => [`#### After ${code(site)}`, list(lookups.map(lookupItem))]),
    `${wording.EVIDENCE_KEY} ${wording.copiedOf(summary)}`,
  ].join("\n\n");
}

function lookupItem(lookup: ShownLookup): string {
  const evidence = lookup.active ? lookup.evidence.map((it) => `${wording.weightOf(it)} when ${plain(it.name)}`) : [];
  return [
    `Look up ${code(lookup.tool)} (${wording.chanceOf(lookup)})`,
    ...lookup.arguments.map(({ name, source }) => code(`${name} ← ${source}`)),
    ...wording.conditionsOf(lookup).map(plain),
    wording.supportOf(lookup),
    ...(evidence.length > 0 ? [evidence.join("; ")] : []),
  ].join("\n  - ");
}

export function diffInMarkdown(diff: FlowDiff): string {
  const sections = diffSections(diff).flatMap(({ heading, lines }) => [`### ${heading}`, list(lines.map(plain))]);
  return [`**${diffHeadline(diff)}**`, ...sections].join("\n\n");
}
