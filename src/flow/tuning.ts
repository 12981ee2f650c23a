// biome-ignore lint/suspicious/noExplicitAny: settings under study
export const T: Record<string, any> = {
  sure: 0,
  off: "",
  stem: 1,
  rounds: 3,
  sharedL2: 0.3,
  ownL2: 1,
  wordL2: 6,
  biasL2: 0.3,
  taskPow: 0.5,
  listPow: 0,
  minTasks: 2,
  drop: 1,
  worth: 0,
  prior: 1,
};
