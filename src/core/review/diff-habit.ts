// Edits to the counts that only the habit decider reads.
import { percent } from "../../util/text.ts";
import { habitOf } from "../flows/habit.ts";
import type { DiffSide, ScoringChange } from "./diff-scoring.ts";

/** A change in a share that counts give. */
const SHARE_MOVE = 0.2;
/** A pick that was counted fewer times than this has too rough a share to compare. */
const MIN_PICKS = 5;

interface Move {
  what: string;
  from: number;
  to: number;
  rough?: boolean;
}

const size = ({ from, to }: Move): number => Math.abs(to - from);

/** The largest change in how habit rates one lookup. For flows with the same training, since any other moves them all. */
export function habitChange(before: DiffSide, after: DiffSide): ScoringChange | undefined {
  const moves = [...nextMoves(before, after), ...pickMoves(before, after)]
    .filter((move) => size(move) > 0)
    .sort((a, b) => size(b) - size(a));
  const telling = moves.find((move) => !move.rough && size(move) >= SHARE_MOVE);
  const move = telling ?? moves[0];
  if (!move) return undefined;
  const text = `with the habit decider, ${move.what} went from ${percent(move.from, 0)} to ${percent(move.to, 0)}`;
  return { kind: telling ? "reweighted" : "drift", text };
}

/** One for the site alone, and one for each step that either flow has counted before it. */
function nextMoves(before: DiffSide, after: DiffSide): Move[] {
  const { site, lookup } = after.placed;
  const earlier = Object.keys({ ...before.flow.habit, ...after.flow.habit })
    .filter((context) => context.endsWith(`, ${site}`))
    .map((context) => context.slice("after ".length, -`, ${site}`.length));
  return [[site], ...earlier.map((step) => [step, site])].map((steps) => ({
    what: `its chance of coming next after ${steps.join(", ")}`,
    from: habitOf(before.flow.habit, steps, lookup.tool),
    to: habitOf(after.flow.habit, steps, lookup.tool),
  }));
}

function pickMoves(before: DiffSide, after: DiffSide): Move[] {
  const [was, is] = [before.placed.lookup.picks, after.placed.lookup.picks];
  return Object.keys({ ...was, ...is }).map((pick) => ({
    what: `the share of picks["${pick}"]`,
    from: shareUsed(was[pick]),
    to: shareUsed(is[pick]),
    rough: Math.max(was[pick]?.of ?? 0, is[pick]?.of ?? 0) < MIN_PICKS,
  }));
}

/** Without counts, habit takes a pick for an even bet. */
function shareUsed({ used, of } = { used: 0, of: 0 }): number {
  return used + of > 0 ? used / Math.max(used, of) : 0.5;
}
