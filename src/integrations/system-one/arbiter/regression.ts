import { minimise, type Objective } from "../../../core/learn/minimise.ts";
import { sumOf } from "../../../util/collections.ts";
import { logistic } from "../../../util/odds.ts";
import { weighedSum } from "./rank.ts";

export interface Sample {
  inputs: number[];
  used: boolean;
  weight: number;
}

export function logLoss(weights: ArrayLike<number>, { inputs, used, weight }: Sample): number {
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
