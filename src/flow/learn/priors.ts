/**
 * Where the shared weights start, in log-odds, before any session moves them. They say only what holds of any agent,
 * and matter when there are few sessions.
 */
export const PRIORS: Record<string, number> = {
  "the user named this value": 1.5,
  "the user named this record by a label": 1,
  "the user named another value of the list instead": -2,
  "the user named another record by a label instead": -1,
  "the user said no word of the tool's name": -0.5,
  "the user said the words of the tool's name": 0.5,
  "the agent read it before a write": -1.5,
  "it was looked up before a write": -1.5,
  "a write came after the source": -1,
  "the source is old": -0.5,
  "the source is a doubtful lookup": -1,
};
