import { Piscina } from "piscina";
import { StrettoError } from "../../../util/errors.ts";

const WORKER = new URL("stretto-console-worker.js", import.meta.url).href;
/** Tasks share the thread, so that a short one need not wait while a long one reads its files. */
const MAX_TASKS_AT_ONCE = 1024;

/** Functions that the worker runs, by name. */
export type TaskTable = Record<string, (...args: never[]) => unknown>;
export type TaskResult<Task extends TaskTable[string]> = Awaited<ReturnType<Task>>;

/** An error loses its class between threads, so a StrettoError is returned as its message. */
export type TaskOutcome<Value> = { value: Value } | { problem: string };

/** A thread for work that would keep the server from answering. It starts on first use, and again if it dies. */
export class Background<Tasks extends TaskTable> {
  readonly #pool = new Piscina({
    filename: WORKER,
    minThreads: 0,
    maxThreads: 1,
    concurrentTasksPerWorker: MAX_TASKS_AT_ONCE,
    // The thread keeps the session that was read last.
    idleTimeout: Number.POSITIVE_INFINITY,
  });

  async run<Name extends keyof Tasks>(task: Name, ...args: Parameters<Tasks[Name]>): Promise<TaskResult<Tasks[Name]>> {
    const outcome: TaskOutcome<TaskResult<Tasks[Name]>> = await this.#pool.run({ task, args });
    if ("problem" in outcome) throw new StrettoError(outcome.problem);
    return outcome.value;
  }
}
