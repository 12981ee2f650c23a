import { BASE_RATE, cueWordOf, type EvidenceId, fieldEvidenceOf } from "../flows/evidence.ts";

/** What a model believes before it sees a session. A pull is one over a weight's variance. */
export interface Prior {
  means: Record<string, number>;
  /** Undefined for a fact that means something different for each binding, and so shares no weight. */
  sharedPull(fact: string): number | undefined;
  ownPull(fact: string): number;
}

/**
 * Where the shared weights start, in log-odds, before any session moves them. They say only what holds of any agent,
 * and matter when there are few sessions.
 */
const MEANS: Record<string, number> = {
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
  "said.doubtful": -1.5,
  "said.possible": -0.5,
  "said.likely": 0.5,
  "said.sure": 1.5,
} satisfies Partial<Record<EvidenceId, number>>;

/** For the chance of a lookup. Cross-validation by task chose one setting for every domain. */
export const LOOKUP_PRIOR: Prior = {
  means: MEANS,
  sharedPull: (fact) => (cueWordOf(fact) || fieldEvidenceOf(fact) ? undefined : fact === BASE_RATE ? 0.3 : 3),
  ownPull: (fact) => (fact === BASE_RATE ? 1.5 : cueWordOf(fact) ? 2 : fieldEvidenceOf(fact) ? 0.7 : 4),
};

/** For the chance that a span of a message is an argument's value. */
export const TAGGER_PRIOR: Prior = {
  means: {
    [BASE_RATE]: -3,
    quoted: 1,
    "common-words": -2,
    "some-common-words": -1,
    "argument-before": 1.5,
    "argument-earlier": 1,
    "argument-after": 1,
  },
  sharedPull: () => 0.3,
  ownPull: () => 1,
};
