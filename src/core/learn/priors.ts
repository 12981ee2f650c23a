/**
 * Where the shared weights start, in log-odds, before any session moves them. They say only what holds of any agent,
 * and matter when there are few sessions.
 */
export const PRIORS: Record<string, number> = {
  "the user named this value": 2.25,
  "the user named this record by a label": 1.5,
  "the user named another value of the list instead": -3,
  "the user named another record by a label instead": -1.5,
  "the user said no word of the tool's name": -0.75,
  "the user said the words of the tool's name": 0.75,
  "the agent read it before a write": -1.5,
  "it was looked up before a write": -1.5,
  "neither it nor its source was read since the write": -3,
  "a write came after the source": -1.5,
  "the source is old": -0.75,
  "the source is a doubtful lookup": -1.5,
};

/**
 * How hard each kind of weight is pulled toward its prior, as one over its variance. Cross-validation by task chose
 * one setting for every domain.
 */
export const PULLS = { shared: 3, sharedBaseRate: 0.3, own: 4, ownBaseRate: 1.5, cueWord: 2, codeFeature: 0.7 };
