export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const [low = Number.NaN, high = low] = sorted.slice((sorted.length - 1) >> 1, (sorted.length >> 1) + 1);
  return (low + high) / 2;
}

/**
 * Each contender's typical figure, from rounds that hold one for each. A machine's speed drifts, so each is scaled
 * from the median of its ratios to the last contender's in the same round.
 */
export function pairedMedians(rounds: number[][]): number[] {
  const last = rounds[0].length - 1;
  const baseline = median(rounds.map((round) => round[last]));
  return rounds[0].map((_, at) => baseline * median(rounds.map((round) => round[at] / round[last])));
}

/** Runs the contenders in turn. Who goes first changes, and who follows whom, since one's work may spill into the next turn. */
export async function interleaved<T>(
  contenders: T[],
  rounds: number,
  sample: (one: T) => Promise<number[]>,
): Promise<number[]> {
  const figures: number[][] = [];
  for (let round = 0; round < rounds; round++) {
    const order = contenders.map((_, turn) => ((round >> 1) + turn) % contenders.length);
    figures.push([]);
    for (const at of round % 2 ? order.reverse() : order) figures[round][at] = median(await sample(contenders[at]));
  }
  return pairedMedians(figures);
}
