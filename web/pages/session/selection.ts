import type { TimelineRow } from "../../lib/answers.ts";

/** Selects one of the agent's calls, or a lookup that it carried. */
export type GoTo = (call: number, lookup?: number) => void;

export const keyOfCall = (call: number, lookup?: number): string =>
  lookup === undefined ? `call-${call}` : `lookup-${call}-${lookup}`;

/** A name for each row that holds while the session grows. */
export function keysOf(rows: TimelineRow[]): string[] {
  let others = 0;
  return rows.map((row) => {
    if (row.kind === "call" || (row.kind === "user" && "call" in row)) return keyOfCall(row.call);
    if (row.kind === "lookup") return keyOfCall(row.call, row.lookup);
    return row.kind === "passed" ? `passed-${row.call}` : `${row.kind}-${others++}`;
  });
}
