/** Chances are often kept to two decimals, where 0 stands for anything below this. */
export const ROUNDING = 0.005;

/** Finite even for 0 and 1: a chance is taken to be at least `least` from either. */
export function logOdds(chance: number, least = ROUNDING): number {
  const bounded = Math.min(Math.max(chance, least), 1 - least);
  return Math.log(bounded / (1 - bounded));
}

export const logistic = (logOdds: number): number => 1 / (1 + Math.exp(-logOdds));
