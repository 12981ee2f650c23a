import type { Costs } from "./format.ts";

/** In input tokens. Only their ratio matters. */
export const DEFAULT_COSTS: Costs = { turn: 6000, detour: 2530 };

/** When detours are priced by size, this share of the price is for the call itself, or tiny results would be free. */
const PER_CALL_SHARE = 0.4;

/** The chance from which a lookup pays: δ / (β + δ). */
export function thresholdOf(costs: Costs, resultChars?: number, bySize = false): number {
  const { turn, detour, typical_chars } = costs;
  const size = typical_chars && resultChars !== undefined ? resultChars / typical_chars : 1;
  const price = detour * (PER_CALL_SHARE + (1 - PER_CALL_SHARE) * size);
  return Math.max(price / (turn + price), bySize ? inputThreshold(costs, resultChars ?? 0) : 0);
}

/** The chance from which a result of this size spares more input than it adds. */
export function inputThreshold({ turn_chars }: Costs, chars: number): number {
  return turn_chars ? chars / (chars + turn_chars) : 0;
}

/** Saved turns less the price of the detours, in turns. */
export function netTurns({ turn, detour }: Costs, savedTurns: number, detours: number): number {
  return savedTurns - (detours * detour) / turn;
}
