export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const [low = Number.NaN, high = low] = sorted.slice((sorted.length - 1) >> 1, (sorted.length >> 1) + 1);
  return (low + high) / 2;
}

/** Runs the contenders in turn, with another going first each round, and gives the median of each one's samples. */
export async function interleaved<T>(
  contenders: T[],
  rounds: number,
  sample: (one: T) => Promise<number[]>,
): Promise<number[]> {
  const samples = contenders.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < contenders.length; turn++) {
      const at = (round + turn) % contenders.length;
      samples[at].push(...(await sample(contenders[at])));
    }
  }
  return samples.map(median);
}
