// Tells when the tasks are too varied for a flow to pay, and how many more sessions would change that.
import { plural } from "../../util/text.ts";
import { netTurns } from "../flows/costs.ts";
import type { Flow } from "../flows/format.ts";
import type { RecordedCall } from "../replay/recording.ts";
import type { Estimate } from "./cross-validate.ts";
import type { Explanation } from "./explanation.ts";
import { countTasks } from "./training-session.ts";

/** A net saving under this share of the turns is not worth setting a flow up for. */
export const WORTHWHILE_NET = 0.02;
const MIN_RARE_SHARE = 0.25;
const MIN_RARE_PATTERNS = 3;

export interface Variety {
  /** The agent's reads whose arguments some binding could give. */
  reads: number;
  /** Those whose binding was seen in one task only. */
  rareReads: number;
  /** After about this many more sessions, half of those bindings would have been seen again. */
  moreSessions: number;
}

export function isWorthwhile({ costs }: Flow, estimate: Estimate | undefined): boolean {
  return !!estimate?.turns && netTurns(costs, estimate.saved, estimate.detours) >= WORTHWHILE_NET * estimate.turns;
}

/** By Good-Turing, a pattern seen once comes back at twice the ratio of patterns seen twice to patterns seen once. */
export function varietyOf(
  { trained_on }: Flow,
  chosen: Explanation[],
  seenOnce: RecordedCall[][],
): Variety | undefined {
  const common = new Set(chosen.flatMap(({ explains }) => explains.map(({ call }) => call)));
  const rareReads = new Set(seenOnce.flat().filter((call) => !common.has(call))).size;
  const reads = common.size + rareReads;
  if (trained_on.tasks < MIN_RARE_PATTERNS || seenOnce.length < MIN_RARE_PATTERNS || rareReads < MIN_RARE_SHARE * reads)
    return undefined;
  const seenTwice = chosen.filter(({ explains }) => countTasks(explains.map(({ session }) => session)) === 2).length;
  const perSession = (2 * Math.max(seenTwice, 0.5)) / seenOnce.length / trained_on.sessions;
  return { reads, rareReads, moreSessions: Number(Math.ceil(Math.LN2 / perSession).toPrecision(1)) };
}

export function varietyInWords({ reads, rareReads, moreSessions }: Variety): string {
  return (
    `Your tasks are too varied to pay much yet: ${rareReads} of the ${plural(reads, "read")} that could be predicted follow a pattern seen in only one task.\n` +
    `About ${plural(moreSessions, "more session")} like these would show half of those patterns a second time, so that they can be learned.`
  );
}
