import { hashText } from "../../util/random.ts";
import { byText } from "../../util/text.ts";
import { valuesIn } from "../json/values.ts";
import { callsOf, type Episode, lookupsIn } from "./episode.ts";

const MAX_VALUES_PER_CALL = 32;

/**
 * The same text for sessions that repeat one task: those with one task id, or, without ids, those whose reads pass
 * the same values. Writes are left out, since an agent words those anew each time.
 */
export function taskOf(episode: Episode, isRead: (tool: string) => boolean = () => true): string {
  if (episode.task !== undefined) return `task ${episode.domain ?? ""} ${episode.task}`;
  const calls = [...callsOf(episode), ...episode.steps.flatMap(lookupsIn).filter((made) => made.delivered)];
  const values = calls.filter(({ tool }) => isRead(tool)).flatMap(({ args }) => valuesIn(args, MAX_VALUES_PER_CALL));
  const distinct = [...new Set(values)].sort(byText).join("\n");
  return distinct
    ? `values ${hashText(distinct)} ${hashText(`${distinct}.`)} ${distinct.length}`
    : `session ${episode.id}`;
}

/** Numbers the tasks in the order of their first episodes, and gives each episode its task's number. */
export function numberTasks(episodes: Episode[], isRead?: (tool: string) => boolean): number[] {
  const numbers = new Map<string, number>();
  return episodes.map((episode) => {
    const task = taskOf(episode, isRead);
    if (!numbers.has(task)) numbers.set(task, numbers.size);
    return numbers.get(task) ?? 0;
  });
}
