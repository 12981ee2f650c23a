import { FLAGS as PROXY } from "../../../integrations/proxy/flags.ts";
import type { CheckCounts, ConfirmReport, JudgedWrite } from "../../../integrations/system-one/confirm/review.ts";
import type { SurveyCounts } from "../../../integrations/system-one/model/survey.ts";
import { percent, plural } from "../../../util/text.ts";
import { runConfirm } from "../../../workflows/system-one/ask.ts";
import { inputOf } from "../../reports/input.ts";
import { commandWith, proxyOption } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { table } from "../../terminal/table.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { INPUT_FLAGS, SERVER_OPERAND } from "../shared/inputs.ts";
import { JUDGED_TOOLS_FLAG, oracleFlags } from "./flags.ts";

const EXAMPLES_SHOWN = 5;
const QUOTE_CHARS = 100;

export const command = commandWith(
  INPUT_FLAGS,
  JSON_FLAG,
  JUDGED_TOOLS_FLAG,
  oracleFlags("also ask the model whether the user agreed"),
)
  .description("It reports where the judge's checks disagree. Two of the three need no model.")
  .addArgument(SERVER_OPERAND)
  .addOption(proxyOption("--confirm-threshold <P>", PROXY.confirmThreshold));

command.action(async (name, flags) => {
  const { result, stopped } = await runConfirm(inputOf(name, flags));
  report(flags, result, inWords);
  if (stopped) throw stopped;
});

function inWords(data: ConfirmReport & { oracle?: SurveyCounts }): string {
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
