import type { Flow } from "../../../core/flows/format.ts";
import { type LearnOptions, learnFlow } from "../../../core/learn/learn.ts";
import { replaySetup } from "../../../core/replay/setup.ts";
import type { Episode } from "../../../core/sessions/episode.ts";
import { type TrainedArbiter, trainArbiter } from "../../../integrations/system-one/arbiter/train.ts";
import type { SurveyCounts } from "../../../integrations/system-one/model/survey.ts";
import { readArbiterFile } from "../../../storage/formats/arbiter-file.ts";
import { StrettoError } from "../../../util/errors.ts";
import { percent, plural } from "../../../util/text.ts";
import { note, showProgress } from "../../terminal/output.ts";
import type { OracleFlags } from "./flags.ts";
import { runSurvey } from "./run-survey.ts";

export type ArbiterSummary =
  | { model: string; from: string }
  | ({ model: string; beatCounting: boolean } & Omit<TrainedArbiter, "arbiter"> & SurveyCounts);

export interface WithArbiter {
  flow: Flow;
  /** Absent when there was nothing to fit one on. */
  summary?: ArbiterSummary;
  /** The summary in words. */
  lines: string[];
}

export async function attachArbiter(flow: Flow, from: string): Promise<WithArbiter> {
  const arbiter = await readArbiterFile(from);
  const lines = [`Attached the arbiter of ${from}.`, SERVING];
  return { flow: { ...flow, arbiter }, summary: { model: arbiter.model, from }, lines };
}

export async function fitArbiter(
  flow: Flow,
  episodes: Episode[],
  options: LearnOptions,
  flags: OracleFlags,
): Promise<WithArbiter> {
  let folds = 0;
  const holdOut = (training: Episode[], heldOut: Episode[]) => {
    showProgress("Learning again without each fold of tasks", ++folds);
    const partial = { ...learnFlow(training, options).flow, goal: flow.goal };
    const setup = replaySetup(partial, heldOut, { tools: options.tools });
    return setup.recordings.map((recording) => ({ recording, flow: partial, options: setup.options }));
  };
  note("Fitting the arbiter. If the answers help, checking it asks up to about as much again as the estimate.");
  const { trained, tally } = await runSurvey(flags, async (survey) => {
    return { trained: await trainArbiter({ flow, episodes, holdOut, survey }), tally: survey.tally };
  });
  if (trained) {
    const { arbiter, ...figures } = trained;
    const summary = {
      model: arbiter.model,
      beatCounting: figures.net.arbiter > figures.net.reach,
      ...figures,
      ...tally,
    };
    return { flow: { ...flow, arbiter }, summary, lines: [verdict(trained), SERVING] };
  }
  if (tally.requests > 0) {
    throw new StrettoError("cannot fit an arbiter: no question got an answer", "Pass --oracle jev, or leave it out.");
  }
  return { flow, lines: ["The flow has no arbiter: on tasks that it had not seen, it offered no lookup to rank."] };
}

const SERVING =
  "Serving this flow sends parts of each conversation to the model, unless you pass --flow-decider reach.";

function verdict({ arbiter, decisions, net }: TrainedArbiter): string {
  const fitted = `The arbiter was fitted on ${plural(decisions, "decision")} that ${arbiter.model} answered.`;
  const figures = `in cross-validation (net ${percent(net.arbiter)} of turns, against ${percent(net.reach)})`;
  return net.arbiter > net.reach
    ? `${fitted}\nIt beat counting ${figures}.`
    : `${fitted}\nIt did not beat counting ${figures}, so its answers have no weight.`;
}
