import { replay, replayReport } from "../../../core/evaluate/replay.ts";
import { REPLAY_CAVEAT, replayTables } from "../../../core/evaluate/tables.ts";
import type { Learned } from "../../../core/learn/learn.ts";
import { plural } from "../../../util/text.ts";
import { table } from "../../terminal/table.ts";
import type { Benchmark } from "./benchmark.ts";
import { learnSummary, learnSummaryInWords } from "./learn-summary.ts";

/** What `learn` reports, and the replay of the held-out tasks. */
export function compileReport({ tools, test, split, belowReward }: Benchmark, learned: Learned, out: string) {
  const { flow } = learned;
  const heldOut = test.length > 0 ? replayReport(flow, {}, replay(flow, test, { tools }), []) : null;
  return { ...learnSummary(learned, out), split, belowReward, heldOut };
}

export function compileInWords(report: ReturnType<typeof compileReport>): string {
  const { belowReward, heldOut, split } = report;
  const leftOut = belowReward > 0 ? `Left out ${plural(belowReward, "training session")} below --min-reward.\n` : "";
  const learning = leftOut + learnSummaryInWords(report);
  if (!heldOut) return `${learning}\n\nNo task was held out, so the flow was not scored.`;
  const { scope, headline } = replayTables(heldOut);
  const how = split === "given" ? "by the benchmark's split" : "by a fixed draw, since no split was given";
  return `${learning}\n\nHeld out ${how}: ${scope}.\n${table(headline, "  ")}\n\n${REPLAY_CAVEAT}`;
}
