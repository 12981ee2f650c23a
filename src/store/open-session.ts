import { open } from "node:fs/promises";
import { uptime } from "node:os";
import { basename, dirname, join } from "node:path";
import { errorCode } from "../base/errors.ts";

const LOG_NAME = /^((\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d\.\d{3})Z-(\d+)(?:-\d+)?)(?:\.flow|\.confirm)?\.jsonl$/;
const TAIL_BYTES = 128;
/** The clock may have been set since the machine started. */
const BOOT_SLACK_MS = 3_600_000;

/** Whether a session log, or a side log beside one, belongs to a session that a running proxy has not yet ended. */
export async function isOfOpenSession(path: string): Promise<boolean> {
  const [, session, year, month, day, hour, minute, second, pid] = LOG_NAME.exec(basename(path)) ?? [];
  if (!session) return false;
  // A process of this boot cannot have written a session from an earlier one, whatever its pid.
  const started = Date.parse(`${year}-${month}-${day}T${hour}:${minute}:${second}Z`);
  if (started < Date.now() - uptime() * 1000 - BOOT_SLACK_MS || !isRunning(Number(pid))) return false;
  const tail = await tailOf(join(dirname(path), `${session}.jsonl`)).catch(() => "");
  return !/"event":"end"\}\s*$/.test(tail);
}

function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

async function tailOf(path: string): Promise<string> {
  const file = await open(path);
  try {
    const position = Math.max(0, (await file.stat()).size - TAIL_BYTES);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(TAIL_BYTES), 0, TAIL_BYTES, position);
    return buffer.toString("utf8", 0, bytesRead);
  } finally {
    await file.close();
  }
}
