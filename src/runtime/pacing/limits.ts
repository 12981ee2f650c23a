/** What has been found out about a server's limits. It outlives the session, so its times are Unix times. */
export interface ServerLimits {
  /** The usual time of each tool that is not quick. */
  slow_tools: { tool: string; ms: number }[];
  /** Set once it is seen to queue calls. `rounds` counts the rounds that this has held back since. */
  at_once?: { calls: number; rounds: number };
  /** The latest pause of all lookups. `count` is how many have come in a row. */
  pause?: { why: "refused" | "slowed"; until_unix_ms: number; count: number };
  /** The lookups that leave the agent enough of the server's quota. `count` is how often they have used it up. */
  rate?: { per_minute: number; per_second: number; until_unix_ms: number; count: number };
  /** When the last minute's lookups were sent, while their rate is limited. */
  lookups_unix_ms?: number[];
}

/** Keeps a server's limits for other processes and later ones. Neither method throws. */
export interface LimitsStore {
  /** Undefined unless someone else has written since the last time. */
  readIfChanged(): ServerLimits | undefined;
  write(limits: ServerLimits): void;
}
