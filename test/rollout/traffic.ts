// Simulated traffic with a known saving, to check the intervals of `savings`.

import { savingsOf } from "../../src/core/evaluate/savings/savings.ts";
import { type Usage, usageOf } from "../../src/core/evaluate/savings/usage.ts";
import type { Mode } from "../../src/core/sessions/episode.ts";
import { type Random, seededRandom } from "../../src/util/random.ts";
import { visit } from "./library.ts";

const BLANK = usageOf(visit(0));
export const usage = (mode: Mode, turns: number, holdoutShare?: number): Usage => ({
  ...BLANK,
  mode,
  turns,
  holdoutShare,
});

const normal = (random: Random) => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
const TURNS = {
  even: (random: Random) => 4 + Math.floor(13 * random()),
  "long-tailed": (random: Random) => 4 + Math.floor(4 * Math.exp(normal(random))),
};

export const TRAFFIC = [
  { shape: "even", conversations: 40, share: 0.5 },
  { shape: "even", conversations: 100, share: 0.1 },
  { shape: "long-tailed", conversations: 40, share: 0.5 },
  { shape: "long-tailed", conversations: 100, share: 0.1 },
  { shape: "long-tailed", conversations: 500, share: 0.1 },
] as const;

type Traffic = (typeof TRAFFIC)[number];

function simulate({ shape, conversations, share }: Traffic, runs: number, mostSaved: number) {
  return Array.from({ length: runs }, (_, run) => {
    const random = seededRandom(run * 7919 + conversations);
    const conversation = () => {
      const [turns, saved] = [TURNS[shape](random), Math.floor((mostSaved + 1) * random())];
      return random() < share ? usage("holdout", turns, share) : usage("serve", turns - saved, share);
    };
    return savingsOf(Array.from({ length: conversations }, conversation));
  });
}

/** A served conversation saves 0 to 3 turns. A run that gives no interval counts as a miss. */
export function coverage(traffic: Traffic, runs: number): number {
  const intervals = simulate(traffic, runs, 3).map(({ measured }) => measured?.turns.interval);
  return intervals.filter((ends) => ends && ends[0] <= 1.5 && 1.5 <= ends[1]).length / runs;
}

export function falseClaims(traffic: Traffic, runs: number): number {
  return simulate(traffic, runs, 0).filter(({ verdict }) => verdict === "saves" || verdict === "costs").length / runs;
}
