import { type Score, Scoreboard } from "../../../core/evaluate/scoreboard.ts";
import type { Arbiter } from "../../../core/flows/arbiter.ts";
import type { Flow } from "../../../core/flows/format.ts";
import { type ReplayOptions, replaySetup } from "../../../core/replay/setup.ts";
import type { Episode } from "../../../core/sessions/episode.ts";
import { playByArbiter, playByReach } from "../arbiter/play.ts";
import type { Survey } from "../model/survey.ts";

/** Replays sessions with the arbiter deciding. The cost is estimated from the decisions that `reach` would meet. */
export async function replayWithArbiter(
  flow: Flow,
  arbiter: Arbiter,
  episodes: Episode[],
  policy: ReplayOptions,
  survey: Survey,
): Promise<Score> {
  const { recordings, options } = replaySetup(flow, episodes, policy);
  const scenes = recordings.map((recording) => ({ recording, flow, options }));
  const posed = scenes.flatMap((scene) => playByReach(scene, arbiter.predicates).posed);
  await survey.estimate(posed.map(({ query }) => query));
  const replays = await survey.map(scenes, async (scene) => {
    return { recording: scene.recording, played: await playByArbiter(scene, arbiter, survey) };
  });
  const board = new Scoreboard(flow);
  for (const { recording, played } of replays) board.add(recording, played);
  return board.score();
}
