/** What a host shows its model of one tool result. */
export interface HostBudget {
  /** Past this size the host cuts the result or moves it to a file, and the agent's own part goes with it. */
  size: number;
  /** The most that it adds to a user's message, where that is another size. */
  message?: number;
  unit: "characters" | "bytes";
  /** What the model gets of a result that has both text and structured content. `either` where we do not know. */
  shows: "text" | "structure" | "either";
}

/** For a host that we know nothing about. */
export const DEFAULT_BUDGET: HostBudget = { size: 30_000, unit: "characters", shows: "either" };
