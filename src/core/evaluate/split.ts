import { hashText, seededRandom } from "../../util/random.ts";
import { byText } from "../../util/text.ts";
import type { Episode } from "../sessions/episode.ts";
import { taskOf } from "../sessions/tasks.ts";

/**
 * Splits episodes into those to learn from and those to score on, never with a task on both sides. A task is held out
 * if any of its episodes says so. If none says anything, a share of the tasks is drawn, the same ones every time.
 */
export function splitByTask(episodes: Episode[], testShare: number) {
  const tasks = new Map(episodes.map((episode) => [episode, taskOf(episode)]));
  const given = episodes.some(({ split }) => split !== undefined);
  const heldOut = new Set(
    given
      ? episodes.filter(({ split }) => split === "test").map((episode) => tasks.get(episode))
      : drawn([...new Set(tasks.values())], testShare),
  );
  const isTest = (episode: Episode) => heldOut.has(tasks.get(episode));
  return { train: episodes.filter((episode) => !isTest(episode)), test: episodes.filter(isTest), given };
}

function drawn(tasks: string[], share: number): string[] {
  const rank = (task: string) => seededRandom(hashText(task))();
  const count = Math.min(Math.ceil(share * tasks.length), tasks.length - 1);
  return tasks.sort((a, b) => rank(a) - rank(b) || byText(a, b)).slice(0, Math.max(0, count));
}
