import type { Flow } from "../../../core/flows/format.ts";
import { countTasks, trainingSessionsOf } from "../../../core/learn/training-session.ts";
import type { Episode } from "../../../core/sessions/episode.ts";
import { addTo, countEach, entryOf, sumOf } from "../../../util/collections.ts";
import type { Posed } from "./play.ts";
import type { Opinion, Predicate } from "./question.ts";
import { inputsOf, OWN_INPUTS, waitingOffers } from "./rank.ts";
import { logLoss, regress, type Sample } from "./regression.ts";

const FOLDS = 5;
/** Each fold learns a flow again, which takes long on many tasks. They can spare a larger share. */
const MANY_TASKS = 15;
const FOLDS_OF_MANY_TASKS = 3;
/** How hard the weights are pulled toward the flow's own estimate. Cross-validation picks one. */
const PENALTIES = [1, 10, 100];
/** The answers must help by this many standard errors across tasks, or they get no weight. */
const STANDARD_ERRORS = 1.5;
/** They must also make what the agent did this many times likelier. On few tasks, noise often helps a little on each. */
const LIKELIHOOD_RATIO = 20;

/** Where a session stands in cross-validation. Repeats of one task share a fold, and weigh less. */
export interface TaskPlace {
  task: number;
  fold: number;
  weight: number;
}

/** A decision with the model's answers, and with what the agent went on to do. */
export interface AnsweredDecision {
  place: TaskPlace;
  offers: Posed["offers"];
  opinion: Opinion;
}

/** One offer at one decision. */
type TaskSample = Sample & TaskPlace;

export interface Fit {
  weights: number[];
  /** Whether the answers told anything that the flow did not know. If not, the weights are the neutral ones. */
  informative: boolean;
  /** For each offer, on tasks that the weights did not see. */
  logLoss: { flow: number; arbiter: number };
  /** The weights that the other folds give. */
  weightsWithout(fold: number): number[];
}

export function taskPlaces(flow: Flow, episodes: Episode[]): TaskPlace[] {
  const trainingSet = trainingSessionsOf(episodes, (tool) => Object.hasOwn(flow.tools, tool));
  const folds = countTasks(trainingSet) > MANY_TASKS ? FOLDS_OF_MANY_TASKS : FOLDS;
  return trainingSet.map(({ task, weight }) => ({ task, fold: task % folds, weight }));
}

/** An offer that recurs in its session, or has many of its tool beside it, is not that many samples, and weighs less. */
export function samplesOf(decisions: AnsweredDecision[], predicates: Predicate[]): TaskSample[] {
  const recurrences = new Map<TaskPlace, Map<string, number>>();
  for (const { place, offers } of decisions) {
    const counts = entryOf(recurrences, place, () => new Map());
    for (const { key } of offers) addTo(counts, key);
  }
  return decisions.flatMap(({ place, offers, opinion }) => {
    const inputs = inputsOf(offers, opinion, predicates);
    const perTool = countEach(offers.map(({ tool }) => tool));
    const waiting = waitingOffers(offers, opinion);
    return offers.flatMap((offer, index) => {
      const { tool, key, used } = offer;
      const copies = (recurrences.get(place)?.get(key) ?? 1) * (perTool.get(tool) ?? 1);
      return used === undefined || waiting.has(offer)
        ? []
        : [{ ...place, weight: place.weight / Math.sqrt(copies), inputs: inputs[index] ?? [], used }];
    });
  });
}

/** Fits the arbiter's weights, and keeps them only if they beat the flow's own estimate on held-out tasks. */
export function fitWeights(samples: TaskSample[], neutral: number[]): Fit {
  const folds = [...new Set(samples.map(({ fold }) => fold))];
  const trial = (fit: (training: Sample[]) => number[]) => {
    const byFold = new Map(folds.map((fold) => [fold, fit(samples.filter((sample) => sample.fold !== fold))]));
    const byTask = new Map<number, number>();
    for (const sample of samples) addTo(byTask, sample.task, logLoss(byFold.get(sample.fold) ?? neutral, sample));
    const losses = [...byTask.values()];
    return { fit, byFold, losses, loss: sumOf(losses, Number) };
  };
  const bestWith = (free: number) =>
    PENALTIES.map((penalty) => trial((training) => regress(training, neutral, penalty, free))).reduce((best, next) =>
      next.loss < best.loss ? next : best,
    );

  const flow = trial(() => neutral);
  const answered = bestWith(neutral.length);
  // Answers that are noise can still seem to help, by shifting the flow's estimate as a whole.
  const informative = [flow, bestWith(OWN_INPUTS)].every(({ losses }) =>
    isClearlyPositive(losses.map((loss, task) => loss - (answered.losses[task] ?? 0))),
  );
  const kept = informative ? answered : flow;
  const totalWeight = sumOf(samples, ({ weight }) => weight) || 1;
  return {
    weights: kept.fit(samples),
    informative,
    logLoss: { flow: flow.loss / totalWeight, arbiter: answered.loss / totalWeight },
    weightsWithout: (fold) => kept.byFold.get(fold) ?? neutral,
  };
}

function isClearlyPositive(gains: number[]): boolean {
  const total = sumOf(gains, Number);
  if (gains.length < 2 || total < Math.log(LIKELIHOOD_RATIO)) return false;
  const mean = total / gains.length;
  const variance = sumOf(gains, (gain) => (gain - mean) ** 2) / (gains.length - 1);
  return mean > STANDARD_ERRORS * Math.sqrt(variance / gains.length);
}
