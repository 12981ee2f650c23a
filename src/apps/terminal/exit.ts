import { constants } from "node:os";
import { note } from "./output.ts";

/** A check found something. It is kept apart from an error, so that scripts can tell a finding from a failure. */
export const EXIT_FINDING = 1;
export const EXIT_ERROR = 2;

export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

// No handler is set unless there is something to clean up, since one cannot run until the work in hand yields.
function onStop(stop: (status: number) => void): () => void {
  const handle = (signal: NodeJS.Signals) => stop(128 + constants.signals[signal]);
  for (const signal of STOP_SIGNALS) process.once(signal, handle);
  return () => {
    for (const signal of STOP_SIGNALS) process.off(signal, handle);
  };
}

/** During `work`, Ctrl-C ends the program by way of its `exit` handlers, which end the servers that it started. */
export function exitingOnStop<Result>(work: () => Promise<Result>): Promise<Result> {
  const release = onStop((status) => process.exit(status));
  return work().finally(release);
}

/** During `work`, Ctrl-C aborts its signal, and ends the program once it has cleaned up. A second ends it at once. */
export async function interruptible<Result>(
  work: (signal: AbortSignal) => Promise<Result>,
  partingWords?: string,
): Promise<Result> {
  const interruption = new AbortController();
  const release = onStop((status) => interruption.abort(status));
  try {
    return await work(interruption.signal);
  } finally {
    release();
    if (interruption.signal.aborted) {
      if (partingWords) note(partingWords);
      process.exit(interruption.signal.reason);
    }
  }
}
