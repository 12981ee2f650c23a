import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import type { AppendLog } from "../../../storage/files/append-log.ts";
import { causeOf } from "../../../util/errors.ts";
import { within } from "../../../util/wait.ts";
import type { JobTask } from "./task.ts";

const PROGRAM = fileURLToPath(new URL("stretto-console-job.js", import.meta.url));
const STOP_GRACE_MS = 2000;
const SALT_BYTES = 16;

/**
 * Runs a task in a process of its own, which can be stopped in mid-loop and can run out of memory alone.
 * Gives its exit code, which it lacks if it was killed or never started.
 */
export async function runInProcess(
  task: JobTask,
  home: string,
  { log, report }: { log: AppendLog; report: AppendLog },
  stopped: Promise<unknown>,
): Promise<number | undefined> {
  const salt = process.env.STRETTO_REDACT_SALT || randomBytes(SALT_BYTES).toString("hex");
  try {
    const env = { ...process.env, STRETTO_HOME: home, STRETTO_REDACT_SALT: salt };
    const child = spawn(process.execPath, [PROGRAM], { cwd: home, env, windowsHide: true });
    await once(child, "spawn");
    const closed = once(child, "close");
    // A process that ends before it has read its task is reported by its exit.
    child.stdin.on("error", () => {}).end(JSON.stringify(task));
    child.stdout.on("data", (chunk: Buffer) => report.append(chunk));
    for (const output of [child.stdout, child.stderr]) output.on("data", (chunk: Buffer) => log.append(chunk));
    void stopped.then(async () => {
      child.kill();
      if (!(await within(STOP_GRACE_MS, closed))) child.kill("SIGKILL");
    });
    await closed;
    // The system kills a process that runs out of memory, which then prints nothing.
    if (child.signalCode && !child.killed) log.append(`stretto was ended by ${child.signalCode}\n`);
    return child.exitCode ?? undefined;
  } catch (error) {
    log.append(`cannot start ${PROGRAM}: ${causeOf(error)}\n`);
    return undefined;
  }
}
