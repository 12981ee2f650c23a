import { sumOf } from "../../util/collections.ts";
import type { Interval } from "./interval.ts";

/** Some of the calls of one session, or of one task. */
export interface Tally {
  some: number;
  of: number;
}

export const shareOf = (tallies: Tally[]): number =>
  sumOf(tallies, ({ some }) => some) / (sumOf(tallies, ({ of }) => of) || 1);

/** How many independent observations the tallies are worth, given that the calls of one tend to go the same way. */
export function effectiveCount(tallies: Tally[]): number {
  return sumOf(tallies, ({ of }) => of) ** 2 / (sumOf(tallies, ({ of }) => of ** 2) || 1);
}

/** Wilson's bounds on a share, `z` standard errors each way. */
export function shareBounds(share: number, count: number, z: number): Interval {
  if (count === 0) return [0, 1];
  const pull = z ** 2 / count;
  const reach = Math.sqrt(pull * share * (1 - share) + pull ** 2 / 4);
  const bound = (side: number) => Math.min(1, Math.max(0, (share + pull / 2 + side * reach) / (1 + pull)));
  return [bound(-1), bound(1)];
}
