import { countEach } from "../../base/collections.ts";
import type { Episode } from "../../episode/episode.ts";
import { type Script, type ScriptedCall, scriptOf } from "../rehearsal/script.ts";
import { numberTasks } from "../tasks.ts";

/** `n` repeats of one task together weigh as `n` to this power. */
const REPEAT_POWER = 0.25;

/** A training session. */
export interface Lesson extends Script {
  task: number;
  weight: number;
  heard: boolean;
  /** Its first call with arguments. A returning customer opens each session alike, so this stands for who it was. */
  opening?: ScriptedCall;
}

export function lessonsOf(episodes: Episode[], isRead: (tool: string) => boolean): Lesson[] {
  const tasks = numberTasks(episodes, isRead);
  const repeats = countEach(tasks);
  return episodes.map((episode, i) => {
    const task = tasks[i] ?? 0;
    const heard = episode.steps.some((step) => step.kind === "user");
    const script = scriptOf(episode, isRead);
    const opening = script.calls.find(({ args, result }) => !result?.failed && Object.keys(args).length > 0);
    return { ...script, opening, task, weight: (repeats.get(task) ?? 1) ** (REPEAT_POWER - 1), heard };
  });
}

export function countTasks(lessons: Iterable<Pick<Lesson, "task">>): number {
  return new Set([...lessons].map(({ task }) => task)).size;
}

export const FOLDS = 5;

export const foldOf = ({ task }: Pick<Lesson, "task">): number => task % FOLDS;
