// What the worker threads run.
import { recordedTools } from "../../../storage/sessions/log.ts";
import { summariseLogs } from "../../../storage/sessions/summary.ts";
import { StrettoError } from "../../../util/errors.ts";
import { compareFlows } from "../flows/compare.ts";
import { projectFlow, sweepFlow } from "../flows/replays.ts";
import { callDetail } from "../sessions/call-detail.ts";
import { timelineOf } from "../sessions/timeline.ts";

const TASKS = { summariseLogs, timelineOf, callDetail, recordedTools, sweepFlow, projectFlow, compareFlows };

export type Tasks = typeof TASKS;

/** An error loses its class between threads, so a StrettoError is returned as its message. */
export async function runTask({ task, args }: { task: keyof Tasks; args: unknown[] }) {
  try {
    return { value: await Reflect.apply(TASKS[task], undefined, args) };
  } catch (error) {
    if (error instanceof StrettoError) return { problem: error.message };
    throw error;
  }
}
