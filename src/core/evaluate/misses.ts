import type { Verdict } from "../predict/offer.ts";
import { inEpoch } from "../replay/recording.ts";
import type { Simulation } from "../replay/simulate.ts";

/** Why a turn under the ceiling was not saved. A turn with several calls takes the reason that comes first here. */
const MISS_REASONS = ["noSource", "refused", "belowThreshold", "overBudget"] as const;
export type MissReason = (typeof MISS_REASONS)[number];

export interface Miss {
  reason: MissReason;
  tool: string;
}

const REASON_OF: Record<Verdict, MissReason> = {
  "below-threshold": "belowThreshold",
  "not-allowed": "refused",
  "held-back": "refused",
  "excluded-path": "refused",
  "invalid-arguments": "refused",
  "over-call-limit": "overBudget",
  "over-request-limit": "overBudget",
  "over-session-limit": "overBudget",
  "over-rate-limit": "overBudget",
  "too-slow": "overBudget",
  "over-size-budget": "overBudget",
  // Made, yet it did not answer the call: it failed or was too large.
  make: "overBudget",
  explore: "overBudget",
};

export function missesOf({ played, decisions }: Simulation, underCeiling: Map<number, boolean>): Miss[] {
  const lastVerdict = new Map<string, Verdict>();
  for (const { decision, epoch } of decisions) {
    for (const { key, verdict } of decision.offers) lastVerdict.set(inEpoch(epoch, key), verdict);
  }
  return played.flatMap(({ position, remaining }) => {
    if (!underCeiling.get(position)) return [];
    const misses = remaining.map(({ tool, key, epoch }): Miss => {
      const verdict = lastVerdict.get(inEpoch(epoch, key));
      return { tool, reason: verdict ? REASON_OF[verdict] : "noSource" };
    });
    return misses.sort((a, b) => MISS_REASONS.indexOf(a.reason) - MISS_REASONS.indexOf(b.reason)).slice(0, 1);
  });
}
