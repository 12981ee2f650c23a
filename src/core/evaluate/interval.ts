import { seededRandom } from "../../util/random.ts";

const RESAMPLES = 1000;

export type Interval = [low: number, high: number];

/** A 95% interval for a ratio of sums, by resampling whole groups. Undefined with fewer than two groups. */
export function ratioInterval(groups: { top: number; bottom: number }[]): Interval | undefined {
  if (groups.length < 2) return undefined;
  const sorted = groups.toSorted((a, b) => a.top - b.top || a.bottom - b.bottom);
  const random = seededRandom(groups.length);
  const ratios = Float64Array.from({ length: RESAMPLES }, () => {
    let [top, bottom] = [0, 0];
    for (let i = 0; i < sorted.length; i++) {
      const drawn = sorted[Math.floor(random() * sorted.length)];
      top += drawn?.top ?? 0;
      bottom += drawn?.bottom ?? 0;
    }
    return bottom > 0 ? top / bottom : 0;
  }).sort();
  return [ratios[0.025 * RESAMPLES] ?? 0, ratios[0.975 * RESAMPLES - 1] ?? 0];
}
