import type { EvidenceId } from "../../flows/evidence.ts";

/** Puts a figure in the first bucket whose upper bound it does not pass. There is one more bucket than bounds. */
export function scale(bounds: number[], buckets: [EvidenceId, ...EvidenceId[]]): (figure: number) => EvidenceId {
  return (figure) => buckets.at(bounds.findIndex((bound) => figure <= bound)) ?? buckets[0];
}
