import type { Episode } from "../../../core/sessions/episode.ts";
import type { Tool } from "../../../core/sessions/tool.ts";
import type { SurveyCounts } from "../../../integrations/system-one/model/survey.ts";
import { type Predictions, predictSteps } from "../../../integrations/system-one/surveys/predict.ts";
import { agreementTable } from "./agreement-table.ts";
import type { OracleFlags } from "./flags.ts";
import { runSurvey } from "./run-survey.ts";

export type PredictionReport = Predictions & SurveyCounts;

/** The part of `phase0` that asks the model. `show` is called even if the asking stopped early. */
export function askPredictions(
  { episodes, tools }: { episodes: Episode[]; tools: Tool[] },
  flags: OracleFlags,
  show: (predictions: PredictionReport) => void,
): Promise<void> {
  return runSurvey(flags, async (survey) =>
    show({ ...(await predictSteps(episodes, tools, survey)), ...survey.tally }),
  );
}

export function predictionsInWords(data: PredictionReport): string {
  const parts = [
    ["The model's guess at the next step", "After", data.nextSteps],
    ["The model's guess at arguments that have few values", "Argument", data.arguments],
  ] as const;
  return parts
    .map(([title, heading, agreement]) => {
      if (agreement.answered === 0) return `${title}: no answers.`;
      return `${title}:\n${agreementTable(heading, "The commonest", agreement)}`;
    })
    .join("\n\n");
}
