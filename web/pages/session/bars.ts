import type { TimelineRow } from "../../lib/answers.ts";

/** `start` and `length` are shares of the session's longest turn. */
export interface Bar {
  start: number;
  length: number;
  ms: number;
}

/** Each turn starts at the left, since on one axis the model's seconds would hide the tools' milliseconds. */
export function barsOf(rows: TimelineRow[]): (Bar | undefined)[] {
  let [turnMs, longestMs] = [0, 1];
  const spans = rows.map((row) => {
    if (row.kind === "user" && "call" in row) turnMs = row.startMs ?? turnMs;
    if ((row.kind !== "call" && row.kind !== "lookup") || row.startMs === undefined) return undefined;
    if (row.kind === "call" && row.turn !== undefined) turnMs = row.startMs;
    if (row.endMs === undefined) return undefined;
    longestMs = Math.max(longestMs, row.endMs - turnMs);
    return { offsetMs: row.startMs - turnMs, ms: row.endMs - row.startMs };
  });
  return spans.map((span) => span && { start: span.offsetMs / longestMs, length: span.ms / longestMs, ms: span.ms });
}
