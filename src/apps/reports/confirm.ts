import type { CheckCounts, ConfirmReport, JudgedWrite } from "../../integrations/system-one/confirm/review.ts";
import type { SurveyCounts } from "../../integrations/system-one/model/survey.ts";
import { percent, plural } from "../../util/text.ts";
import { table } from "../terminal/table.ts";

const EXAMPLES_SHOWN = 5;
const QUOTE_CHARS = 100;

export function confirmationsInWords(data: ConfirmReport & { oracle?: SurveyCounts }): string {
  const found = `${plural(data.writes, "write")} in ${plural(data.sessions, "session")}`;
  if (data.writes === 0) return `${found}.`;
  if (data.judged === 0) return `${found}, but no conversation to judge them by. Record it with hooks or --context.`;
  const share = (count: number, of: number) => (of > 0 ? `${count} (${percent(count / of)})` : "-");
  const row = (tool: string, { judged, noAssent, flagged, answered, belowThreshold }: CheckCounts) => {
    return [tool, String(judged), share(noAssent, judged), share(flagged, judged), share(belowThreshold, answered)];
  };
  const heading = ["Tool", "Judged", "No words of assent", "Proposal flagged", `Model below ${data.threshold}`];
  return [
    data.judged < data.writes ? `${found}; ${data.writes - data.judged} had no conversation before them.` : `${found}.`,
    table([heading, ...data.byTool.map((counts) => row(counts.tool, counts)), row("all", data)], "  "),
    ...examples("No check finds agreement in", data.doubtedByAll),
    ...examples("The checks disagree on", data.disagreements),
    ...(data.oracle ? [] : ["Add --oracle jev for the model's verdict on each write."]),
  ].join("\n\n");
}

function examples(lead: string, writes: JudgedWrite[]): string[] {
  if (writes.length === 0) return [];
  // A flag names a record, so it is the quickest to check.
  const shown = writes.toSorted((a, b) => Math.sign(b.flagged.length) - Math.sign(a.flagged.length));
  const lines = shown.slice(0, EXAMPLES_SHOWN).flatMap(({ episode, tool, customerReplied, ...checks }) => {
    const reply = [...customerReplied.replace(/\s+/g, " ")];
    const verdicts = [
      checks.assent ? "words of assent" : "no words of assent",
      ...checks.flagged.map(
        ({ argument, value, named }) => `${argument} is ${value}, but they named ${named.join(", ")}`,
      ),
      ...(checks.probability === null ? [] : [`model ${checks.probability.toFixed(2)}`]),
    ];
    const quote = reply.slice(0, QUOTE_CHARS).join("") + (reply.length > QUOTE_CHARS ? "…" : "");
    return [`  ${episode}, ${tool}: ${verdicts.join("; ")}`, `    "${quote}"`];
  });
  const more = writes.length > EXAMPLES_SHOWN ? " (--json lists them all)" : "";
  return [[`${lead} ${plural(writes.length, "write")}${more}:`, ...lines].join("\n")];
}
