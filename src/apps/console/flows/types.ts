import type { SweepPoint } from "../../../core/evaluate/replay.ts";
import type { Score } from "../../../core/evaluate/scoreboard.ts";
import type { FlowSummary } from "../../../core/review/show.ts";

export interface FlowRow {
  /** Its file's name in `flows`, without `.flow.json`. */
  id: string;
  server: string;
  /** A `candidate` awaits review, and a `previous` one was replaced. */
  role: "main" | "candidate" | "previous";
  /** The servers that are started with it. */
  usedBy: string[];
  changedUnixMs: number;
  sessions: number;
  sites: number;
  /** Those that reach the threshold. */
  lookups: number;
  /** Why it cannot be read. */
  damage?: string;
}

export interface FlowDetail extends FlowRow {
  summary?: FlowSummary;
}

export interface FlowComparison {
  needsReview: boolean;
  headline: string;
  /** The riskiest first. */
  sections: { heading: string; lines: string[] }[];
}

/** What a replay was run on. */
export interface Basis {
  sessions: number;
  /** Whether some of them trained the flow, which flatters it. */
  trained: boolean;
}

export interface Sweep extends Basis {
  /** The flow's own. */
  threshold: number;
  points: SweepPoint[];
}

export interface Projection extends Basis, Pick<Score, "turns" | "saved" | "savedInterval" | "lookups" | "detours"> {
  flow: string;
}
