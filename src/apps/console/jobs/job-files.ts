import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { z } from "zod";
import { tryParseJson } from "../../../core/json/json.ts";
import { writeFileAtomically } from "../../../storage/files/atomic.ts";
import { listFolder } from "../../../storage/files/folders.ts";
import type { DataLayout } from "../../../storage/files/home.ts";
import { readText } from "../../../storage/files/text-file.ts";
import { StrettoError } from "../../../util/errors.ts";
import { FORMAT_VERSIONS, refuseNewer } from "../../../util/format-versions.ts";
import { byText } from "../../../util/text.ts";
import { confined } from "../files/confine.ts";
import { type JobRequest, jobRequestSchema } from "./request.ts";

const { stretto_job } = FORMAT_VERSIONS;
const SHOWN_OUTPUT_BYTES = 256 * 1024;
const REPORTS = ["report.txt", "report.html"];

const recordSchema = z.object({
  stretto_job: z.literal(stretto_job),
  parameters: jobRequestSchema,
  command_line: z.string(),
  /** `found` is a check that found something; `interrupted` is a job that the console's end cut off. */
  status: z.enum(["running", "done", "found", "failed", "cancelled", "interrupted"]),
  console_pid: z.int(),
  started_unix_ms: z.number(),
  ended_unix_ms: z.number().optional(),
  exit_code: z.int().optional(),
});

export interface Job {
  id: string;
  parameters: JobRequest;
  /** The command that does the same, as it would be typed. */
  commandLine: string;
  status: z.infer<typeof recordSchema>["status"];
  startedUnixMs: number;
  endedUnixMs?: number;
  exitCode?: number;
}

export const jobFile = ({ jobs }: DataLayout, id: string, ending: string): string => join(jobs, `${id}.${ending}`);

export async function saveJob(layout: DataLayout, job: Job): Promise<void> {
  const record: z.infer<typeof recordSchema> = {
    stretto_job,
    parameters: job.parameters,
    command_line: job.commandLine,
    status: job.status,
    console_pid: process.pid,
    started_unix_ms: job.startedUnixMs,
    ended_unix_ms: job.endedUnixMs,
    exit_code: job.exitCode,
  };
  const path = await confined(layout.home, jobFile(layout, job.id, "json"));
  await writeFileAtomically(path, `${JSON.stringify(record, null, 2)}\n`);
}

/** Newest first. */
export async function jobIds(layout: DataLayout): Promise<string[]> {
  const { files } = await listFolder(layout.home, layout.jobs);
  const ids = files.flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? []);
  return ids.sort(byText).reverse();
}

export async function readJob(layout: DataLayout, id: string): Promise<{ job: Job; consolePid: number }> {
  const path = jobFile(layout, id, "json");
  const record = tryParseJson(await readText(path, "the job"));
  refuseNewer(record, `the job ${path}`);
  const { data, error } = recordSchema.safeParse(record);
  if (!data) {
    const field = error.issues[0]?.path.join(".");
    const cause = field ? `${field} is not valid` : "it is not a JSON object";
    throw new StrettoError(`cannot read the job ${path}: ${cause}`, "Delete the file.");
  }
  const job = {
    id,
    parameters: data.parameters,
    commandLine: data.command_line,
    status: data.status,
    startedUnixMs: data.started_unix_ms,
    endedUnixMs: data.ended_unix_ms,
    exitCode: data.exit_code,
  };
  return { job, consolePid: data.console_pid };
}

export async function detailOf(layout: DataLayout, job: Job) {
  const { files, folders } = await listFolder(layout.home, layout.jobs);
  const has = (ending: string) => files.includes(`${job.id}.${ending}`);
  const copy = folders.includes(`${job.id}.redacted`) ? jobFile(layout, job.id, "redacted") : undefined;
  const isWhole = job.status === "done" || job.status === "found";
  return {
    ...job,
    ...(has("log") ? await endOf(jobFile(layout, job.id, "log")) : { output: "", omittedBytes: 0 }),
    reports: REPORTS.filter(has),
    copy: isWhole ? copy : undefined,
    partialCopy: isWhole || job.status === "running" ? undefined : copy,
  };
}

async function endOf(path: string) {
  const omittedBytes = Math.max(0, (await stat(path)).size - SHOWN_OUTPUT_BYTES);
  const end = createReadStream(path, { start: omittedBytes, end: omittedBytes + SHOWN_OUTPUT_BYTES - 1 });
  return { output: await text(end), omittedBytes };
}
