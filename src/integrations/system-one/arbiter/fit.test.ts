import { expect, test } from "vitest";
import { logOdds } from "../../../util/odds.ts";
import { seededRandom } from "../../../util/random.ts";
import { fitWeights, regress } from "./fit.ts";
import { PREDICATES } from "./question.ts";
import { inputsOf, neutralWeights, rank, toArbiter } from "./rank.ts";

const NEUTRAL = neutralWeights(PREDICATES);
const opinion = (next: number) => ({ next: { t: next }, reply: 1 - next, looks_up: next, predicates: {} });
const offers = (chance: number): any[] => [{ tool: "t", args: { a: 1 }, chance, evidence: [] }];

function fit(answer: (used: boolean, random: () => number) => number, { tasks = 30, seed = 1, truth = 0.4 } = {}) {
  const random = seededRandom(seed);
  const samples = Array.from({ length: tasks * 20 }, (_, n) => {
    const used = random() < truth;
    const [inputs] = inputsOf(offers(0.4), opinion(answer(used, random)), PREDICATES);
    return { inputs, used, weight: 1, task: n % tasks, fold: (n % tasks) % 5 };
  });
  return fitWeights(samples, NEUTRAL);
}

test("regression finds the odds of its data", () => {
  const samples = [true, true, true, false].map((used) => ({ inputs: [1], used, weight: 1000 }));
  expect(regress(samples, [0], 1e-3)[0]).toBeCloseTo(Math.log(3), 2);
});

test("answers of exactly 0 and 1 that know the truth decide, and change nothing but the chance", () => {
  const { informative, weights } = fit(Number);
  const ranked = (answer: number) => rank(toArbiter("m", PREDICATES, weights), offers(0.4), opinion(answer));
  expect(informative).toBe(true);
  expect(ranked(1)).toMatchObject([{ tool: "t", args: { a: 1 }, chance: expect.closeTo(1, 1) }]);
  expect(ranked(0)).toMatchObject([{ chance: expect.closeTo(0, 1) }]);
});

test.each([1, 2, 3, 4, 5])("random answers get no weight, even where the flow is miscalibrated (seed %s)", (seed) => {
  expect(fit((_, random) => random(), { seed, truth: 0.7 })).toMatchObject({ informative: false, weights: NEUTRAL });
});

test("on six tasks of one decision each, random answers seldom get weight", () => {
  const fits = Array.from({ length: 200 }, (_, seed) => {
    const random = seededRandom(seed);
    const samples = Array.from({ length: 6 }, (_, task) => {
      const inputs = NEUTRAL.map((_, at) => [1, 0][at] ?? logOdds(random()));
      return { inputs, used: random() < 0.5, weight: 1, task, fold: task % 5 };
    });
    return fitWeights(samples, NEUTRAL);
  });
  expect(fits.filter(({ informative }) => informative).length).toBeLessThanOrEqual(6);
});

test("of the tool that the model expects, only the best offer goes ahead, unless the answers have no weight", () => {
  const chances = (weights: number[], answer: number) =>
    rank(toArbiter("m", PREDICATES, weights), [...offers(0.6), ...offers(0.9)], opinion(answer)).map(
      (it) => it.chance > 0,
    );
  const weighted = NEUTRAL.with(2, 0.1);
  expect([chances(weighted, 1), chances(weighted, 0.5), chances(NEUTRAL, 1)]).toEqual([
    [false, true],
    [true, true],
    [true, true],
  ]);
});

test("one task is too few to tell", () => {
  expect(fit(Number, { tasks: 1 }).weights).toEqual(NEUTRAL);
});

test.each([0, 0.3, 1])("neutral weights give a chance of %s back", (chance) => {
  expect(rank(toArbiter("m", PREDICATES, NEUTRAL), offers(chance), opinion(0))).toEqual(offers(chance));
});
