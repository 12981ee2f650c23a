import type { Flow } from "../../../core/flows/format.ts";
import { minimise, type Objective } from "../../../core/learn/minimise.ts";
import { countTasks, trainingSessionsOf } from "../../../core/learn/training-session.ts";
import type { Episode } from "../../../core/sessions/episode.ts";
import { addTo, countEach, entryOf, sumOf } from "../../../util/collections.ts";
import { logistic } from "../../../util/odds.ts";
import type { DecisionQuery } from "./play.ts";
import type { Predicate } from "./question.ts";
import { inputsOf, OWN_INPUTS, waitingOffers, weighedSum } from "./rank.ts";
import type { Opinion } from "./record.ts";

const FOLDS = 5;
/** Each fold learns a flow again, which takes long on many tasks. Fewer folds are enough there. */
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
  offers: DecisionQuery["offers"];
  opinion: Opinion;
}

/** One offer at one decision. */
type TaskSample = Sample & TaskPlace;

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
export function fitWeights(samples: TaskSample[], neutral: number[]) {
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
    /** Whether the answers told anything that the flow did not know. If not, the weights are the neutral ones. */
    informative,
    /** For each offer, on tasks that the weights did not see. */
    logLoss: { flow: flow.loss / totalWeight, arbiter: answered.loss / totalWeight },
    /** The weights that the other folds give. */
    weightsWithout: (fold: number) => kept.byFold.get(fold) ?? neutral,
  };
}

function isClearlyPositive(gains: number[]): boolean {
  const total = sumOf(gains, Number);
  if (gains.length < 2 || total < Math.log(LIKELIHOOD_RATIO)) return false;
  const mean = total / gains.length;
  const variance = sumOf(gains, (gain) => (gain - mean) ** 2) / (gains.length - 1);
  return mean > STANDARD_ERRORS * Math.sqrt(variance / gains.length);
}

interface Sample {
  inputs: number[];
  used: boolean;
  weight: number;
}

function logLoss(weights: ArrayLike<number>, { inputs, used, weight }: Sample): number {
  const against = weighedSum(weights, inputs) * (used ? -1 : 1);
  return weight * (Math.max(against, 0) + Math.log1p(Math.exp(-Math.abs(against))));
}

/** Logistic regression, pulled toward `prior`. Only the first `free` weights may leave it. */
export function regress(samples: Sample[], prior: number[], penalty: number, free = prior.length): number[] {
  const objective: Objective = (weights, gradient) => {
    const offsets = prior.map((weight, i) => (weights[i] ?? 0) - weight);
    gradient.set(offsets.map((offset) => penalty * offset));
    let loss = (penalty / 2) * weighedSum(offsets, offsets);
    for (const sample of samples) {
      const error = sample.weight * (logistic(weighedSum(weights, sample.inputs)) - Number(sample.used));
      for (let i = 0; i < free; i++) gradient[i] = (gradient[i] ?? 0) + error * (sample.inputs[i] ?? 0);
      loss += logLoss(weights, sample);
    }
    return loss;
  };
  const curvature = prior.map(
    (_, i) => penalty + sumOf(samples, ({ inputs, weight }) => weight * (inputs[i] ?? 0) ** 2) / 4,
  );
  return [...minimise(objective, Float64Array.from(prior), Float64Array.from(curvature))];
}
