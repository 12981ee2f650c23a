import type { Arbiter } from "../../../core/flows/arbiter.ts";
import type { Offer } from "../../../core/predict/offer.ts";
import { logistic, logOdds } from "../../../util/odds.ts";
import type { Predicate } from "./question.ts";
import type { Opinion } from "./record.ts";

/** Offers far below any threshold are many, and their spread must not set the weight of the flow's estimate. */
const LEAST_CHANCE = 0.01;

/** The order of an offer's inputs. The predicates follow. */
const INPUTS = ["bias", "flow", "next", "reply", "looks_up"] as const;

/** The first inputs do not come from the model. */
export const OWN_INPUTS = 2;

export type Rated = Pick<Offer, "tool" | "chance">;

/** What the arbiter weighs, for each offer of a decision. */
export function inputsOf(offers: readonly Rated[], opinion: Opinion, predicates: Predicate[]): number[][] {
  const shared = [opinion.reply, opinion.looks_up, ...predicates.map(({ name }) => opinion.predicates[name] ?? 0.5)];
  return offers.map(({ tool, chance }) => {
    const answers = [opinion.next[tool] ?? 0, ...shared];
    return [1, logOdds(chance, LEAST_CHANCE), ...answers.map((answer) => logOdds(answer))];
  });
}

/**
 * The offers that wait for a later round. An answer says which tool comes next and not how many times, so only that
 * tool's best offer goes ahead, and the model is asked again once it has the result.
 */
export function waitingOffers<Item extends Rated>(offers: readonly Item[], { next }: Opinion): Set<Item> {
  const expected = offers.filter(({ tool }) => (next[tool] ?? 0) > 0.5);
  return new Set(expected.toSorted((a, b) => b.chance - a.chance).slice(1));
}

/** The weights that give the flow's own estimate back. */
export function neutralWeights(predicates: Predicate[]): number[] {
  return [...INPUTS.map((input) => (input === "flow" ? 1 : 0)), ...predicates.map(() => 0)];
}

export function toArbiter(model: string, predicates: Predicate[], weights: number[]): Arbiter {
  const rounded = weights.map((weight) => Math.round(weight * 1e4) / 1e4 || 0);
  const [bias = 0, flow = 1, next = 0, reply = 0, looks_up = 0, ...rest] = rounded;
  return {
    model,
    one_at_a_time: neutralWeights(predicates).some((weight, index) => weight !== rounded[index]),
    weights: { bias, flow, next, reply, looks_up },
    predicates: predicates.map(({ name, question }, index) => ({ name, question, weight: rest[index] ?? 0 })),
  };
}

export function weighedSum(weights: ArrayLike<number>, inputs: number[]): number {
  return inputs.reduce((sum, input, index) => sum + input * (weights[index] ?? 0), 0);
}

/** The same offers with the arbiter's chances. The model supplies no tool and no argument. */
export function rank(arbiter: Arbiter, offers: Offer[], opinion: Opinion): Offer[] {
  const weights = [...INPUTS.map((input) => arbiter.weights[input]), ...arbiter.predicates.map(({ weight }) => weight)];
  const inputs = inputsOf(offers, opinion, arbiter.predicates);
  const waiting = arbiter.one_at_a_time ? waitingOffers(offers, opinion) : undefined;
  return offers.map((offer, index) => {
    if (waiting?.has(offer)) return { ...offer, chance: 0 };
    const sum = weighedSum(weights, inputs[index] ?? []);
    const shift = sum - logOdds(offer.chance, LEAST_CHANCE);
    if (shift === 0) return offer;
    return { ...offer, chance: logistic(sum), evidence: [...offer.evidence, { name: "the arbiter", weight: shift }] };
  });
}
