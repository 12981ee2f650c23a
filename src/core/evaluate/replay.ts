import { netTurns, thresholdOf } from "../flows/costs.ts";
import type { Flow } from "../flows/format.ts";
import type { Recording } from "../replay/recording.ts";
import { type ReplayOptions, replaySetup } from "../replay/setup.ts";
import type { Simulation } from "../replay/simulate.ts";
import { simulate } from "../replay/simulate.ts";
import type { Episode } from "../sessions/episode.ts";
import { countDetours, type Score, Scoreboard } from "./scoreboard.ts";

export const SWEEP_THRESHOLDS = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];

export type SweepPoint = { threshold: number } & ReturnType<typeof totalsOf>;
export type ReplayReport = ReturnType<typeof replayReport>;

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
    const play = (recording: Recording) => simulate(recording, flow, { ...setup.options, threshold });
    yield { threshold, ...totalsOf(flow, setup.recordings, play) };
  }
}

/** Adds up one simulation of each session, and keeps none of them. */
export function totalsOf<Session>({ costs }: Flow, sessions: Session[], play: (session: Session) => Simulation) {
  let [turns, savedTurns, detours] = [0, 0, 0];
  for (const session of sessions) {
    const played = play(session);
    turns += played.turns;
    savedTurns += played.saved;
    detours += countDetours(played);
  }
  const share = (count: number) => count / (turns || 1);
  return { savedTurns, detours, saved: share(savedTurns), net: share(netTurns(costs, savedTurns, detours)) };
}

export function replayReport(flow: Flow, options: ReplayOptions, score: Score, sweep: SweepPoint[]) {
  const decider: string = options.decider ?? "reach";
  return { decider, threshold: options.threshold ?? thresholdOf(flow.costs), ...score, sweep };
}
