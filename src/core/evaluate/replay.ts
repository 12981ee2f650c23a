import { netTurns, thresholdOf } from "../flows/costs.ts";
import type { Flow } from "../flows/format.ts";
import { type ReplayOptions, replaySetup } from "../replay/setup.ts";
import { simulate } from "../replay/simulate.ts";
import type { Episode } from "../sessions/episode.ts";
import { countDetours, type Score, Scoreboard } from "./scoreboard.ts";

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
  const setup = replaySetup(flow, episodes, options);
  const board = new Scoreboard(flow);
  for (const recording of setup.recordings) board.add(recording, simulate(recording, flow, setup.options));
  return board.score();
}

/** Replays the sessions at each threshold in turn. */
export function* sweep(
  flow: Flow,
  episodes: Episode[],
  options: ReplayOptions,
  thresholds = SWEEP_THRESHOLDS,
): Generator<SweepPoint> {
  const setup = replaySetup(flow, episodes, options);
  for (const threshold of thresholds) {
    let [turns, savedTurns, detours] = [0, 0, 0];
    for (const recording of setup.recordings) {
      const played = simulate(recording, flow, { ...setup.options, threshold });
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
