import type { Episode } from "../../episode/episode.ts";
import { type Script, scriptOf } from "../rehearsal/script.ts";
import { numberTasks } from "../tasks.ts";
import { T } from "../tuning.ts";

/** A training session. */
export interface Lesson extends Script {
  task: number;
  /** Repeats of one task count as the square root of their number. */
  weight: number;
  heard: boolean;
}

export function lessonsOf(episodes: Episode[], isRead: (tool: string) => boolean): Lesson[] {
  const tasks = numberTasks(episodes, isRead);
  const repeats = new Map<number, number>();
  for (const task of tasks) repeats.set(task, (repeats.get(task) ?? 0) + 1);
  return episodes.map((episode, i) => {
    const task = tasks[i] ?? 0;
    const heard = episode.steps.some((step) => step.kind === "user");
    return { ...scriptOf(episode, isRead), task, weight: (repeats.get(task) ?? 1) ** -T.taskPow, heard };
  });
}

export function countTasks(lessons: Iterable<Pick<Lesson, "task">>): number {
  return new Set([...lessons].map(({ task }) => task)).size;
}
