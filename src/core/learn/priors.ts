import type { EvidenceId } from "../flows/evidence.ts";

/**
 * Where the shared weights start, in log-odds, before any session moves them. They say only what holds of any agent,
 * and matter when there are few sessions.
 */
export const PRIORS: Record<string, number> = {
  "named.value": 2.25,
  "named.label": 1.5,
  "other-named.value": -3,
  "other-named.label": -1.5,
  "tool-named.none": -0.75,
  "tool-named.fully": 0.75,
  "stale.read": -1.5,
  "stale.looked-up": -1.5,
  "stale.source": -3,
  "source.before-write": -1.5,
  "source-age.4+": -0.75,
  "source-chance.low": -1.5,
} satisfies Partial<Record<EvidenceId, number>>;

/**
 * How hard each kind of weight is pulled toward its prior, as one over its variance. Cross-validation by task chose
 * one setting for every domain.
 */
export const PULLS = { shared: 3, sharedBaseRate: 0.3, own: 4, ownBaseRate: 1.5, cueWord: 2, codeFeature: 0.7 };
