import { readdir, readlink, stat } from "node:fs/promises";
import { uptime } from "node:os";
import { basename, dirname, join } from "node:path";
import { isRunning } from "../files/lock.ts";

const LOG_NAME = /^((\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d\.\d{3})Z-(\d+)(-\d+)?)(?:\.flow|\.confirm)?\.jsonl$/;
/** The clock may have been set since the machine started. */
const BOOT_SLACK_MS = 3_600_000;
/** Twice the interval at which the proxy touches a log that it has open. */
const UNTOUCHED_MS = 2 * 3_600_000;

/** Whether a session log, or a side log beside one, belongs to a session that a running proxy has not yet ended. */
export async function isOfOpenSession(path: string): Promise<boolean> {
  const [, session, year, month, day, hour, minute, second, pid, ordinal] = LOG_NAME.exec(basename(path)) ?? [];
  if (!session || !isRunning(Number(pid))) return false;
  const log = join(dirname(path), `${session}.jsonl`);
  const held = await filesHeldBy(Number(pid));
  if (held) return held.includes(log) || held.includes(path);

  // The pid of a session from before the last boot has been given to another process.
  const started = Date.parse(`${year}-${month}-${day}T${hour}:${minute}:${second}Z`);
  if (started < Date.now() - uptime() * 1000 - BOOT_SLACK_MS) return false;
  // Under --listen, a process outlives its sessions.
  const changed = (await stat(log).catch(() => undefined))?.mtimeMs ?? 0;
  return ordinal === undefined || changed > Date.now() - UNTOUCHED_MS;
}

/** Only Linux tells, and only of the user's own processes. */
async function filesHeldBy(pid: number): Promise<string[] | undefined> {
  const folder = `/proc/${pid}/fd`;
  const descriptors = await readdir(folder).catch(() => undefined);
  return descriptors && Promise.all(descriptors.map((name) => readlink(join(folder, name)).catch(() => "")));
}
