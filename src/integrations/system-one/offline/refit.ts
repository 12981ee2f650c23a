import { dirname } from "node:path";
import type { Arbiter } from "../../../core/flows/arbiter.ts";
import type { Flow } from "../../../core/flows/format.ts";
import type { Episode } from "../../../core/sessions/episode.ts";
import { SIDE_LOG_ENDINGS, sideLogEnding } from "../../../storage/files/side-logs.ts";
import { readFlowLog } from "../../../storage/formats/flow-log.ts";
import { findFiles } from "../../../storage/importers/files.ts";
import { StrettoError } from "../../../util/errors.ts";
import { type AnsweredDecision, fitWeights, samplesOf, taskPlaces } from "../arbiter/fit.ts";
import { labeller } from "../arbiter/logged.ts";
import type { Predicate } from "../arbiter/question.ts";
import { neutralWeights, toArbiter } from "../arbiter/rank.ts";
import { arbiterRecordSchema } from "../arbiter/record.ts";

export interface Refit {
  arbiter: Arbiter;
  decisions: number;
  informative: boolean;
  logLoss: { flow: number; arbiter: number };
}

/** The flow logs that the proxy wrote beside these session logs. */
export async function flowLogsBeside(sessionFiles: string[], warn: (text: string) => void): Promise<string[]> {
  const found = await findFiles([...new Set(sessionFiles.map(dirname))], warn);
  return found.map(({ path }) => path).filter((path) => sideLogEnding(path) === SIDE_LOG_ENDINGS.flow);
}

/** Fits new weights on the answers that the proxy logged, against what the agent did next in the session logs. */
export async function refit(
  flow: Flow,
  predicates: Predicate[],
  episodes: Episode[],
  logs: string[],
  warn: (text: string) => void,
): Promise<Refit> {
  const places = taskPlaces(flow, episodes);
  const labellers = new Map(
    episodes.map((episode, i) => [episode.id, places[i] && labeller(flow, episode, places[i])]),
  );
  const answered: AnsweredDecision[] = [];
  let model: string | undefined;
  for (const path of logs) {
    for await (const line of readFlowLog(path, warn)) {
      const record = line.kind === "decision" ? arbiterRecordSchema.safeParse(line.arbiter).data : undefined;
      const label = labellers.get(line.conversation ? `${line.session}#${line.conversation}` : line.session);
      const decision = record && label?.(line.call, record);
      if (!decision) continue;
      answered.push(decision);
      model = record.model;
    }
  }
  if (model === undefined) {
    throw new StrettoError(
      "cannot fit an arbiter: the flow logs hold no answered decision of these sessions",
      "Run the flow with its arbiter and --record first, best with --flow-shadow. Name logs kept elsewhere with --flow-log.",
    );
  }
  const { weights, informative, logLoss } = fitWeights(samplesOf(answered, predicates), neutralWeights(predicates));
  return { arbiter: toArbiter(model, predicates, weights), decisions: answered.length, informative, logLoss };
}
