import { describeSource, lookupsOf, slotName, slotsOf } from "../../../core/flows/bindings.ts";
import { netTurns, thresholdOf } from "../../../core/flows/costs.ts";
import { flagsInWords } from "../../../core/learn/choose.ts";
import type { Estimate } from "../../../core/learn/cross-validate.ts";
import type { Learned } from "../../../core/learn/learn.ts";
import { percent, plural } from "../../../util/text.ts";

const MAX_LOOKUPS_LISTED = 8;
const MAX_SUGGESTIONS_LISTED = 3;

export type LearnSummary = ReturnType<typeof learnSummary>;

/** What `--json` prints. Shares are from 0 to 1. */
export function learnSummary(
  { flow, sessions, servedSessions, estimates, dropped, suggestions, shortfall }: Learned,
  out: string,
) {
  const shares = (estimate?: Estimate) =>
    estimate && {
      turns: estimate.turns,
      savedTurns: estimate.saved,
      detours: estimate.detours,
      saved: estimate.saved / (estimate.turns || 1),
      net: netTurns(flow.costs, estimate.saved, estimate.detours) / (estimate.turns || 1),
    };
  const lookups = lookupsOf(flow).map(({ site, name, lookup }) => {
    const scoring = lookup.with_conversation ?? lookup.without_conversation;
    const sources = slotsOf(lookup.args).map((slot) => `${slotName(slot)} ← ${describeSource(slot.source, site)}`);
    return {
      site,
      tool: lookup.tool,
      binding: name,
      sources,
      sessions: lookup.sessions,
      made: scoring?.made ?? 0,
      used: scoring?.used ?? 0,
    };
  });
  return {
    out,
    sessions,
    sampledSessions: flow.trained_on.sessions,
    servedSessions,
    tasks: flow.trained_on.tasks,
    threshold: thresholdOf(flow.costs),
    lookups: lookups.sort((a, b) => b.used - a.used),
    dropped,
    suggestions,
    shortfall,
    estimate: shares(estimates.with_conversation ?? estimates.without_conversation),
    estimateWithoutConversation: estimates.with_conversation && shares(estimates.without_conversation),
  };
}

export function learnSummaryInWords(summary: LearnSummary): string {
  const { sessions, sampledSessions, servedSessions, tasks, lookups, dropped, shortfall, out } = summary;
  const sample = sampledSessions < sessions ? `an even sample of ${sampledSessions.toLocaleString("en-US")} of ` : "";
  const from = `from ${sample}${plural(sessions, "session")} (${plural(tasks, "distinct task")})`;
  const lines = shortfall
    ? [`Learned no lookup ${from}: ${shortfall.reason}.`, shortfall.next]
    : [`Learned ${plural(lookups.length, "lookup")} ${from}:`];
  for (const { site, tool, sources, used, made: times } of lookups.slice(0, MAX_LOOKUPS_LISTED)) {
    lines.push(
      `  after ${site}: ${tool}, used ${used} of ${plural(times, "time")}`,
      ...sources.map((source) => `    ${source}`),
    );
  }
  if (lookups.length > MAX_LOOKUPS_LISTED) lines.push(`  and ${lookups.length - MAX_LOOKUPS_LISTED} more`);
  if (dropped.length > 0) lines.push(`Dropped ${dropped.length} that did not pay in cross-validation.`);
  if (servedSessions > 0)
    lines.push(
      `In ${plural(servedSessions, "served session")}, delivered lookups counted neither for nor against the flow.`,
    );
  const unsaid = summary.suggestions.filter((suggestion) => !shortfall?.next.includes(flagsInWords(suggestion)));
  for (const suggestion of unsaid.slice(0, MAX_SUGGESTIONS_LISTED)) {
    const { tool, calls, sessions } = suggestion;
    lines.push(
      `With ${flagsInWords(suggestion)}, it could also bind ${plural(calls, "call")} of ${tool} in ${plural(sessions, "session")}.`,
    );
  }
  lines.push(`Wrote ${out}.`);
  const { estimate, estimateWithoutConversation: unheard } = summary;
  if (estimate && !shortfall) {
    const figures = ({ saved, net }: typeof estimate) =>
      `${percent(saved)} of LLM turns saved, ${percent(net)} net of detours`;
    lines.push(`Estimate, cross-validated by task: ${figures(estimate)}.`);
    if (unheard) lines.push(`If the proxy is not given the conversation: ${figures(unheard)}.`);
  }
  return lines.join("\n");
}
