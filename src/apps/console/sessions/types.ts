import type { Evidence } from "../../../core/predict/offer.ts";
import type { Effect } from "../../../storage/sessions/log.ts";

/** Milliseconds from the start of the log. */
export interface Timing {
  startMs?: number;
  endMs?: number;
}

/** `shadow` is a lookup that was decided on and, as is the point of shadow, not made. */
export type LookupState = "delivered" | "withheld" | "shadow";
export type JudgeOutcome = "agreed" | "doubted" | "refused" | "unanswered";

interface CallLine extends Timing {
  /** The agent's call, counted from 0. */
  call: number;
  tool: string;
  preview: string;
  failed: boolean;
}

/** One line of a timeline. `turn` is on the first line of each LLM turn. */
export type TimelineRow =
  | { kind: "user" | "reply"; text: string; turn?: number }
  | (CallLine & { kind: "call"; turn?: number; effect: Effect; isAnswered: boolean; judge?: JudgeOutcome })
  | (CallLine & { kind: "lookup"; lookup: number; state: LookupState; chance?: number })
  | { kind: "passed"; call: number; count: number }
  | { kind: "gap" };

export interface Timeline {
  rows: TimelineRow[];
  /** What could not be read of the log and its side logs. */
  warnings: string[];
}

/** Recorded text, laid out for reading. */
export interface Excerpt {
  text: string;
  /** The stretches of `text` to highlight, as [start, end]. */
  marks: [number, number][];
  omittedChars: number;
}

export interface Origin {
  arg: string;
  /** The source in words. */
  source?: string;
  /** The call or lookup that held the value. */
  from?: { tool: string; call: number; lookup?: number; part: "result" | "arguments"; excerpt: Excerpt };
}

/** What the flow log says of an offer. */
export interface Reason {
  verdict: string;
  chance: number;
  threshold: number;
  decider: string;
  evidence: Evidence[];
}

export interface LookupDetail extends Timing {
  tool: string;
  args: Excerpt;
  result?: Excerpt;
  failed: boolean;
  state: LookupState;
  /** Why it was made and still not given to the agent. */
  omission?: string;
  /** The later call with which the agent asked for the same. */
  askedAt?: number;
  /** Absent without a flow log. */
  reason?: Reason;
  origins: Origin[];
}

export interface PassedOffer {
  tool: string;
  /** Logged only while exploring. */
  args?: string;
  sources: { arg: string; source: string }[];
  reason: Reason;
}

export interface Judgement {
  outcome: JudgeOutcome;
  enforced: boolean;
  probability?: number;
  threshold: number;
  wordList?: "assent" | "no-assent";
  unanswered?: string;
  flagged: { argument: string; value: string; named: string[] }[];
}

export interface CallDetail extends Timing {
  tool: string;
  effect: Effect;
  args: Excerpt;
  result?: Excerpt;
  failed: boolean;
  lookups: LookupDetail[];
  passed: PassedOffer[];
  /** Unlikely offers that the flow log leaves out. */
  morePassed: number;
  /** Why the flow stopped looking up. */
  handBack?: string;
  judgement?: Judgement;
}
