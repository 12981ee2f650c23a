import { Command } from "commander";
import { percent, plural } from "../../base/text.ts";
import type { CheckCounts, ConfirmReport, JudgedWrite } from "../../oracle/confirm/review.ts";
import { DEFAULT_CONFIRM_THRESHOLD } from "../../oracle/confirm/threshold.ts";
import type { Survey, Tally } from "../../oracle/survey.ts";
import { type InputOptions, readInputs, withInputs } from "../inputs.ts";
import { commaList, jsonOption, numberBetween, withExamples } from "../options.ts";
import { report, table } from "../output.ts";
import { writeTest } from "./judged-tools.ts";
import { asksModel, type OracleFlags, withOracleOptions } from "./options.ts";

const EXAMPLES_SHOWN = 5;
const QUOTE_CHARS = 100;

interface Flags extends InputOptions, OracleFlags {
  confirmTools?: string[];
  confirmThreshold: number;
  json?: boolean;
}

export function confirmCommand(): Command {
  const command = withInputs(new Command("confirm"))
    .summary("check that users agreed to recorded writes")
    .description(
      "Run the confirmation judge over recorded writes, and report where its checks disagree. " +
        "The word list and the proposal check need no model.",
    )
    .option("--confirm-tools <A,B>", "the tools to judge (default: every tool that is not a known read)", commaList)
    .option(
      "--confirm-threshold <P>",
      "the least probability that counts as agreed",
      numberBetween(0, 1),
      DEFAULT_CONFIRM_THRESHOLD,
    )
    .addOption(jsonOption())
    .action(confirm);
  withOracleOptions(command, "also ask the model whether the user agreed");
  return withExamples(command, "stretto confirm orders", "stretto confirm orders --oracle jev --budget 0.50");
}

async function confirm(name: string | undefined, flags: Flags): Promise<void> {
  const { reviewWrites } = await import("../../oracle/confirm/review.ts");
  const { episodes, tools } = await readInputs(name, flags);
  const options = { isJudged: writeTest(tools, flags.confirmTools), threshold: flags.confirmThreshold };
  const review = async (survey?: Survey) => {
    report(flags, { ...(await reviewWrites(episodes, { ...options, survey })), oracle: survey?.tally }, inWords);
  };
  if (asksModel(flags)) await (await import("./run-survey.ts")).runSurvey(flags, review);
  else await review();
}

function inWords(data: ConfirmReport & { oracle?: Tally }): string {
  const found = `${plural(data.writes, "write")} in ${plural(data.sessions, "session")}`;
  if (data.writes === 0) return `${found}.`;
  if (data.judged === 0) return `${found}, but no conversation to judge them by. Record it with hooks or --context.`;
  const share = (count: number, of: number) => (of > 0 ? `${count} (${percent(count / of)})` : "-");
  const row = (tool: string, { judged, noAssent, flagged, answered, belowThreshold }: CheckCounts) => {
    return [tool, String(judged), share(noAssent, judged), share(flagged, judged), share(belowThreshold, answered)];
  };
  const heading = ["tool", "judged", "no words of assent", "proposal flagged", `model below ${data.threshold}`];
  return [
    data.judged < data.writes ? `${found}; ${data.writes - data.judged} had no conversation before them.` : `${found}.`,
    table([heading, ...data.byTool.map((counts) => row(counts.tool, counts)), row("all", data)], "  "),
    ...examples("Every check doubts", data.doubtedByAll),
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
