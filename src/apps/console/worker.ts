import { StrettoError } from "../../util/errors.ts";
import { REPLAY_TASKS } from "./flows/replays.ts";
import { SESSION_TASKS } from "./sessions/tasks.ts";
import type { TaskOutcome } from "./work/background.ts";

const TASKS = { ...SESSION_TASKS, ...REPLAY_TASKS };

/** Runs on a background thread. */
export async function runTask({
  task,
  args,
}: {
  task: keyof typeof TASKS;
  args: unknown[];
}): Promise<TaskOutcome<unknown>> {
  try {
    return { value: await Reflect.apply(TASKS[task], undefined, args) };
  } catch (error) {
    if (error instanceof StrettoError) return { problem: error.message };
    throw error;
  }
}
