import type { Costs } from "./format.ts";

/** In input tokens. Only their ratio matters. */
export const DEFAULT_COSTS: Costs = { turn: 6000, detour: 2530 };

/** When detours are priced by size, this share of the price is for the call itself, or tiny results would be free. */
const PER_CALL_SHARE = 0.4;

/** The chance from which a lookup pays: δ / (β + δ). */
export function thresholdOf({ turn, detour, typical_chars }: Costs, resultChars?: number): number {
  const size = typical_chars && resultChars !== undefined ? resultChars / typical_chars : 1;
  const price = detour * (PER_CALL_SHARE + (1 - PER_CALL_SHARE) * size);
  return price / (turn + price);
}

/** Saved turns less the price of the detours, in turns. */
export function netTurns({ turn, detour }: Costs, savedTurns: number, detours: number): number {
  return savedTurns - (detours * detour) / turn;
}
