// What the System-One model answered, in words.
import type { Agreement, GroupedAgreement } from "../../integrations/system-one/surveys/choices.ts";
import type { MatchReport } from "../../integrations/system-one/surveys/match.ts";
import type { Predictions } from "../../integrations/system-one/surveys/predict.ts";
import { percent, plural } from "../../util/text.ts";
import type { ArbiterSummary } from "../../workflows/system-one/arbiter.ts";
import { table } from "../terminal/table.ts";

const SERVING =
  "Serving this flow sends parts of each conversation to the model, unless you pass --flow-decider reach.";
const NO_ARBITER = "The flow has no arbiter: on tasks that it had not seen, it offered no lookup to rank.";

/** The lines to add to the report of `learn` or `compile`. */
export function arbiterInWords(summary: ArbiterSummary | undefined, flags: { oracle?: string }): string[] {
  if (!summary) return flags.oracle ? [NO_ARBITER] : [];
  if ("from" in summary) return [`Attached the arbiter of ${summary.from}.`, SERVING];
  const { model, decisions, net, beatCounting } = summary;
  const figures = `in cross-validation (net ${percent(net.arbiter)} of turns, against ${percent(net.reach)})`;
  return [
    `The arbiter was fitted on ${plural(decisions, "decision")} that ${model} answered.`,
    beatCounting
      ? `It beat counting ${figures}.`
      : `It did not beat counting ${figures}, so its answers have no weight.`,
    SERVING,
  ];
}

export function predictionsInWords(predictions: Predictions): string {
  const part = (title: string, heading: string, agreement: GroupedAgreement) =>
    agreement.answered === 0
      ? `${title}: no answers.`
      : `${title}:\n${agreementTable(heading, "The commonest", agreement)}`;
  return [
    part("The model's guess at the next step", "After", predictions.nextSteps),
    part("The model's guess at arguments that have few values", "Argument", predictions.arguments),
  ].join("\n\n");
}

function agreementTable(heading: string, baselineName: string, { groups, ...all }: GroupedAgreement): string {
  const row = (name: string, { answered, agreed, baseline }: Agreement) => [
    name,
    answered,
    percent(agreed / answered),
    percent(baseline / answered),
  ];
  const rows = [...groups.map((group) => row(group.name, group)), row("all", all)];
  return table([[heading, "Answered", "As the agent", baselineName], ...rows], "  ");
}

export function matchesInWords(data: MatchReport): string {
  const found = `${plural(data.choices, "choice")} among records in the writes of ${plural(data.sessions, "session")}`;
  if (data.choices === 0) return `${found}. It takes a conversation, and a write with an id from an earlier list.`;
  if (data.answered === 0) return `${found}; the model answered none.`;
  const differing = "--json lists where they differ. Either may be the one that is wrong.";
  return [
    `${found}. How often the model picked the agent's record:`,
    agreementTable("Argument", "By chance", data),
    differing,
  ].join("\n\n");
}
