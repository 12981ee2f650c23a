import { BASE_RATE, cueWordOf, fieldEvidenceOf } from "../flows/evidence.ts";

/** What a model believes before it sees a session. A pull is one over a weight's variance. */
export interface Prior {
  means: Record<string, number>;
  /** Undefined for a fact that means something different for each binding, and so shares no weight. */
  sharedPull(fact: string): number | undefined;
  groupPull(fact: string): number;
  ownPull(fact: string): number;
}

/** For the chance of a lookup. Cross-validation by task chose one setting for every domain. */
export const lookupPrior = (means: Prior["means"]): Prior => ({
  means,
  sharedPull: (fact) => (cueWordOf(fact) || fieldEvidenceOf(fact) ? undefined : fact === BASE_RATE ? 0.3 : 3),
  groupPull: (fact) => (fact === BASE_RATE ? 3 : cueWordOf(fact) ? 3 : 8),
  ownPull: (fact) => (fact === BASE_RATE ? 1.5 : cueWordOf(fact) ? 5 : fieldEvidenceOf(fact) ? 0.7 : 6),
});

/** For the chance that a span of a message is an argument's value. */
export const TAGGER_PRIOR: Prior = {
  means: {
    [BASE_RATE]: -3,
    part: -2,
    quoted: 1,
    "common-words": -2,
    "some-common-words": -1,
    "argument-before": 1.5,
    "argument-earlier": 1,
    "argument-after": 1,
  },
  // A shape or a word tells of the arguments of one name. The other features tell of all arguments.
  sharedPull: (feature) => (feature.includes(":") ? undefined : 0.3),
  groupPull: () => 0.3,
  ownPull: () => 1,
};
