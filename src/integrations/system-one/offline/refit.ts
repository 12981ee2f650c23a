import { dirname } from "node:path";
import type { Flow } from "../../../core/flows/format.ts";
import { inEpoch, recordingOf } from "../../../core/replay/recording.ts";
import type { Episode } from "../../../core/sessions/episode.ts";
import { SIDE_LOG_ENDINGS, sideLogEnding } from "../../../storage/files/side-logs.ts";
import { readFlowLog } from "../../../storage/formats/flow-log.ts";
import { findFiles } from "../../../storage/importers/files.ts";
import { StrettoError } from "../../../util/errors.ts";
import type { AnsweredDecision, TaskPlace } from "../arbiter/fit.ts";
import { fitWeights, samplesOf, taskPlaces } from "../arbiter/fit.ts";
import type { Predicate } from "../arbiter/question.ts";
import { neutralWeights, toArbiter } from "../arbiter/rank.ts";
import { type ArbiterRecord, arbiterRecordSchema, callMark } from "../arbiter/record.ts";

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
) {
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

/**
 * Labels the decisions that the proxy logged on one call of a session. A lookup that was delivered gets no label,
 * since the agent had no need to ask for it. Gives nothing for a call that is not in the session.
 */
function labeller(flow: Flow, episode: Episode, place: TaskPlace) {
  const { entries, calls, wantedAt, given } = recordingOf(
    episode,
    (tool) => Object.hasOwn(flow.tools, tool),
    (tool) => flow.tools[tool]?.defaults,
  );
  const keyByMark = new Map(calls.map(({ key }) => [callMark(key), key]));
  const carriers = new Map<string | undefined, { entry: number; epoch: number }>();
  for (const [index, entry] of entries.entries()) {
    const step = entry.kind === "calls" ? episode.steps[entry.step] : undefined;
    if (entry.kind !== "calls" || step?.kind !== "calls") continue;
    const epoch = Math.max(...entry.calls.map((call) => call.epoch + Number(call.write)));
    for (const { id } of step.calls) carriers.set(id, { entry: index, epoch });
  }
  return (callId: string, { answers, probabilities }: ArbiterRecord): AnsweredDecision | undefined => {
    const carrier = carriers.get(callId);
    if (!carrier) return undefined;
    const offers = probabilities.map(({ tool, call, reach }) => {
      const at = inEpoch(carrier.epoch, keyByMark.get(call) ?? "");
      return {
        tool,
        key: call,
        chance: reach,
        used: given.has(at) ? undefined : (wantedAt.get(at) ?? -1) > carrier.entry,
      };
    });
    return { place, offers, opinion: answers };
  };
}
