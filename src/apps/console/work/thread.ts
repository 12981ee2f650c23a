// What a background thread can be asked to do.
import { parentPort } from "node:worker_threads";
import { StrettoError } from "../../../util/errors.ts";
import { projectFlow, sweepFlow } from "../flows/replays.ts";
import { callDetail } from "../sessions/call-detail.ts";
import { recordedTools } from "../sessions/recording.ts";
import { summariseLogs } from "../sessions/summary.ts";
import { timelineOf } from "../sessions/timeline.ts";

const TASKS = { summariseLogs, timelineOf, callDetail, projectFlow, sweepFlow, recordedTools };

export type Tasks = typeof TASKS;

export interface TaskResult {
  id: number;
  value?: unknown;
  failure?: { text: string; isExpected: boolean };
}

parentPort?.on("message", async ({ id, task, args }: { id: number; task: keyof Tasks; args: unknown[] }) => {
  const send = (answer: TaskResult) => parentPort?.postMessage(answer);
  try {
    send({ id, value: await Reflect.apply(TASKS[task], undefined, args) });
  } catch (error) {
    const isExpected = error instanceof StrettoError;
    send({ id, failure: { isExpected, text: isExpected ? error.message : String((error as Error).stack ?? error) } });
  }
});
