import type { JobRequest } from "./request.ts";

/** `found` is a check that ran and found something; `interrupted` is a job that the console's end cut off. */
export const JOB_STATUSES = ["running", "done", "found", "failed", "cancelled", "interrupted"] as const;

export interface Job {
  id: string;
  parameters: JobRequest;
  /** As it would be typed. */
  commandLine: string;
  status: (typeof JOB_STATUSES)[number];
  startedUnixMs: number;
  endedUnixMs?: number;
  exitCode?: number;
}
