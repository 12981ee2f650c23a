// All that `stretto` and `stretto-console` write to a terminal passes here, so recorded text cannot steer one.
import { printable } from "../../util/text.ts";

const PROGRESS_QUIET_MS = 1500;
const PROGRESS_REDRAW_MS = 100;
/** Off a terminal each update is a line of its own, so there are few. */
const PROGRESS_LOG_MS = 5000;
const ERASE_LINE = "\r\x1b[K";

const progress: { dueMs?: number; isDrawn?: boolean } = {};

/** Prints a result on stdout. */
export function print(text: string): void {
  endProgress();
  process.stdout.write(`${printable(text)}\n`);
}

/** Prints advice on stderr. */
export function note(text: string, end = "\n"): void {
  endProgress();
  process.stderr.write(printable(text) + end);
}

export function warn(text: string): void {
  note(`stretto: warning: ${text}`);
}

/** Prints a report as JSON or in words. */
export function report<Data>(flags: { json?: boolean }, data: Data, inWords: (data: Data) => string): void {
  if (flags.json) printJson(data);
  else print(inWords(data));
}

export function printJson(data: unknown): void {
  print(JSON.stringify(data, null, 2));
}

/** Shows how long work is going, on stderr, until the next output. It needs no timer, so it works inside loops. */
export function showProgress(doing: string, done: number, total?: number): void {
  const redraws = process.stderr.isTTY && process.env.TERM !== "dumb";
  progress.dueMs ??= performance.now() + (redraws ? PROGRESS_QUIET_MS : PROGRESS_LOG_MS);
  if (performance.now() < progress.dueMs) return;
  progress.dueMs = performance.now() + (redraws ? PROGRESS_REDRAW_MS : PROGRESS_LOG_MS);
  const text = `${doing}: ${done.toLocaleString("en-US")}${total ? ` of ${total.toLocaleString("en-US")}` : ""}`;
  note(text, redraws ? "" : "\n");
  progress.isDrawn = redraws;
}

export function endProgress(): void {
  if (progress.isDrawn) process.stderr.write(ERASE_LINE);
  progress.isDrawn = false;
}
