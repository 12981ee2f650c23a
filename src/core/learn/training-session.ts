import { countEach } from "../../util/collections.ts";
import { type RecordedCall, type Recording, recordingOf } from "../replay/recording.ts";
import type { Episode } from "../sessions/episode.ts";
import { numberTasks } from "../sessions/tasks.ts";

/** `n` repeats of one task together weigh as `n` to this power. */
const REPEAT_POWER = 0.25;

/** A training session. */
export interface TrainingSession extends Recording {
  task: number;
  weight: number;
  heard: boolean;
  /** Its first call with arguments. A returning customer opens each session alike, so this stands for who it was. */
  opening?: RecordedCall;
}

export function trainingSessionsOf(episodes: Episode[], isRead: (tool: string) => boolean): TrainingSession[] {
  const tasks = numberTasks(episodes, isRead);
  const repeats = countEach(tasks);
  return episodes.map((episode, i) => {
    const task = tasks[i] ?? 0;
    const heard = episode.steps.some((step) => step.kind === "user");
    const recording = recordingOf(episode, isRead);
    const opening = recording.calls.find(({ args, result }) => !result?.failed && Object.keys(args).length > 0);
    return { ...recording, opening, task, weight: (repeats.get(task) ?? 1) ** (REPEAT_POWER - 1), heard };
  });
}

export function countTasks(trainingSet: Iterable<Pick<TrainingSession, "task">>): number {
  return new Set([...trainingSet].map(({ task }) => task)).size;
}

export const FOLDS = 5;

export const foldOf = ({ task }: Pick<TrainingSession, "task">): number => task % FOLDS;
