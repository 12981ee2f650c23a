import { Piscina } from "piscina";
import { StrettoError } from "../../../util/errors.ts";
import type { Tasks } from "./tasks.ts";

/** Tasks share the thread, so that a short one need not wait while a long one reads its files. */
const MAX_TASKS_AT_ONCE = 1024;

type TaskResult<Name extends keyof Tasks> = Awaited<ReturnType<Tasks[Name]>>;

/** A thread for work that would keep the server from answering. It starts on first use, and again if it dies. */
export function backgroundThread() {
  const pool = new Piscina({
    filename: new URL("stretto-console-worker.js", import.meta.url).href,
    minThreads: 0,
    maxThreads: 1,
    concurrentTasksPerWorker: MAX_TASKS_AT_ONCE,
    // The thread keeps the session that was read last.
    idleTimeout: Number.POSITIVE_INFINITY,
  });
  return async <Name extends keyof Tasks>(task: Name, ...args: Parameters<Tasks[Name]>): Promise<TaskResult<Name>> => {
    const { value, problem } = await pool.run({ task, args });
    if (problem) throw new StrettoError(problem);
    return value;
  };
}
