import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import type { AppendLog } from "../../../storage/files/append-log.ts";
import { causeOf, errorCode } from "../../../util/errors.ts";
import { within } from "../../../util/wait.ts";

const CLI = fileURLToPath(new URL("stretto.js", import.meta.url));
const STOP_GRACE_MS = 2000;
const SALT_BYTES = 16;

/** Runs `stretto` with no shell. Gives its exit code, which it lacks if it was killed or never started. */
export async function runCommand(
  args: string[],
  home: string,
  { log, report }: { log: AppendLog; report: AppendLog },
  stopped: Promise<unknown>,
): Promise<number | undefined> {
  const salt = process.env.STRETTO_REDACT_SALT || randomBytes(SALT_BYTES).toString("hex");
  try {
    const child = spawn(process.execPath, [CLI, ...args], {
      cwd: home,
      env: { ...process.env, STRETTO_HOME: home, STRETTO_REDACT_SALT: salt },
      stdio: ["ignore", "pipe", "pipe"],
      windowsHide: true,
    });
    await once(child, "spawn");
    const closed = once(child, "close");
    child.stdout.on("data", (chunk: Buffer) => {
      log.append(chunk);
      report.append(chunk);
    });
    child.stderr.on("data", (chunk: Buffer) => log.append(chunk));
    void stopped.then(async () => {
      child.kill();
      if (!(await within(STOP_GRACE_MS, closed))) child.kill("SIGKILL");
    });
    await closed;
    // The system kills a command that runs out of memory, which then prints nothing.
    if (child.signalCode && !child.killed) log.append(`stretto was ended by ${child.signalCode}\n`);
    return child.exitCode ?? undefined;
  } catch (error) {
    const cause = errorCode(error) === "E2BIG" ? "the command line is too long" : causeOf(error);
    log.append(`cannot start ${CLI}: ${cause}\n`);
    return undefined;
  }
}
