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

export interface JobList {
  jobs: Job[];
  /** The jobs' files that cannot be read. */
  warnings: string[];
}

export interface JobDetail extends Job {
  /** The end of what the command printed. */
  output: string;
  omittedBytes: number;
  /** The endings of its report files, such as `report.txt`. */
  reports: string[];
  /** The folder of a redacted copy. */
  copy?: string;
}
