import type { Episode } from "../episode/episode.ts";
import { netTurns, thresholdOf } from "../flow/costs.ts";
import type { Flow } from "../flow/format.ts";
import { rehearse } from "../flow/rehearsal/rehearse.ts";
import { countDetours, type Score, Scoreboard } from "./scoreboard.ts";
import { type ReplayOptions, stageOf } from "./stage.ts";

export const SWEEP_THRESHOLDS = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];

export interface SweepPoint {
  threshold: number;
  savedTurns: number;
  detours: number;
  saved: number;
  net: number;
}

export interface ReplayReport extends Score {
  decider: string;
  threshold: number;
  sweep: SweepPoint[];
}

/** What the proxy would have saved on these sessions, if an agent skips a call whose result it already has. */
export function replay(flow: Flow, episodes: Episode[], options: ReplayOptions = {}): Score {
  const stage = stageOf(flow, episodes, options);
  const board = new Scoreboard(flow);
  for (const script of stage.scripts) board.add(script, rehearse(script, flow, stage.options));
  return board.score();
}

/** Replays the sessions at each threshold in turn. */
export function* sweep(
  flow: Flow,
  episodes: Episode[],
  options: ReplayOptions,
  thresholds = SWEEP_THRESHOLDS,
): Generator<SweepPoint> {
  const stage = stageOf(flow, episodes, options);
  for (const threshold of thresholds) {
    let [turns, savedTurns, detours] = [0, 0, 0];
    for (const script of stage.scripts) {
      const played = rehearse(script, flow, { ...stage.options, threshold });
      turns += played.turns;
      savedTurns += played.saved;
      detours += countDetours(played);
    }
    yield {
      threshold,
      savedTurns,
      detours,
      saved: savedTurns / (turns || 1),
      net: netTurns(flow.costs, savedTurns, detours) / (turns || 1),
    };
  }
}

export function replayReport(flow: Flow, options: ReplayOptions, score: Score, points: SweepPoint[]): ReplayReport {
  return {
    decider: options.decider ?? "reach",
    threshold: options.threshold ?? thresholdOf(flow.costs),
    ...score,
    sweep: points,
  };
}
