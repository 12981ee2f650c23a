import { join } from "node:path";

/** The checkouts to measure: this one, and then the one given to `--against`, if any. */
export const BUILDS = [join(import.meta.dirname, "../.."), process.env.BENCH_AGAINST ?? []].flat();

/** Headings for the cells that `comparedCells` gives. */
export const COMPARED_HEADINGS = BUILDS.length > 1 ? ["The other build", "Change"] : [];

export function comparedCells([ours, other]: number[]): string[] {
  return other === undefined ? [] : [`${other.toFixed(2)}×`, change(ours, other)];
}

/** Lower ratios are better. */
export function change(ours: number, other: number): string {
  const percent = Math.round(100 * (ours / other - 1));
  return percent === 0 ? "the same" : `${Math.abs(percent)}% ${percent > 0 ? "worse" : "better"}`;
}
