import type { Episode } from "../../episode/episode.ts";
import type { Arbiter } from "../../flow/arbiter.ts";
import type { Flow } from "../../flow/format.ts";
import { playByArbiter, playByReach } from "../../oracle/arbiter/play.ts";
import type { Survey } from "../../oracle/survey.ts";
import { type Score, Scoreboard } from "../../replay/scoreboard.ts";
import { type ReplayOptions, stageOf } from "../../replay/stage.ts";

/** Replays sessions with the arbiter deciding. The cost is estimated from the decisions that `reach` would meet. */
export async function replayWithArbiter(
  flow: Flow,
  arbiter: Arbiter,
  episodes: Episode[],
  policy: ReplayOptions,
  survey: Survey,
): Promise<Score> {
  const { scripts, options } = stageOf(flow, episodes, policy);
  const scenes = scripts.map((script) => ({ script, flow, options }));
  const posed = scenes.flatMap((scene) => playByReach(scene, arbiter.predicates).posed);
  await survey.estimate(posed.map(({ query }) => query));
  const replays = await survey.map(scenes, async (scene) => {
    return { script: scene.script, played: await playByArbiter(scene, arbiter, survey) };
  });
  const board = new Scoreboard(flow);
  for (const { script, played } of replays) board.add(script, played);
  return board.score();
}
