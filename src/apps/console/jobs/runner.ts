import { uptime } from "node:os";
import { AppendLog } from "../../../storage/files/append-log.ts";
import type { DataLayout } from "../../../storage/files/home.ts";
import { isRunning } from "../../../storage/files/lock.ts";
import { causeOf } from "../../../util/errors.ts";
import { Signal } from "../../../util/wait.ts";
import { EXIT_FINDING } from "../../terminal/exit.ts";
import { note } from "../../terminal/output.ts";
import { HttpError, notFound } from "../http/error.ts";
import { type Job, jobFile, jobIds, readJob, saveJob } from "./job-files.ts";
import { runInProcess } from "./process.ts";
import type { JobRequest } from "./request.ts";
import { commandLineOf, type JobTask } from "./task.ts";

const MAX_RUNNING_JOBS = 4;
const MAX_LISTED_JOBS = 200;
/** These write the server's candidate. */
const WRITERS = ["learn", "promote"];
/** These exit with 1 when they have found something. */
const CHECKS = ["audit", "redact"];

interface Running {
  job: Job;
  stop: Signal<"cancelled" | "interrupted">;
  ended: Promise<void>;
}

/** Starts and stops jobs, and keeps their records and what they print. */
export class JobRunner {
  readonly #layout: DataLayout;
  readonly #running = new Map<string, Running>();

  constructor(layout: DataLayout) {
    this.#layout = layout;
  }

  async start(id: string, parameters: JobRequest, task: JobTask): Promise<Job> {
    this.#checkRoom(parameters);
    const commandLine = commandLineOf(task);
    const job: Job = { id, parameters, commandLine, status: "running", startedUnixMs: Date.now() };
    const stop = new Signal<"cancelled" | "interrupted">();
    const saved = saveJob(this.#layout, job);
    // If it cannot be saved, the request that started it is told why.
    const ended = saved.then(
      () => this.#run(job, task, stop).catch(complain),
      () => {},
    );
    this.#running.set(id, { job, stop, ended: ended.finally(() => this.#running.delete(id)) });
    await saved;
    return job;
  }

  async list() {
    const ids = (await jobIds(this.#layout)).slice(0, MAX_LISTED_JOBS);
    const read = await Promise.all(ids.map((id) => this.#read(id).catch(causeOf)));
    return {
      jobs: read.filter((job) => typeof job !== "string"),
      warnings: read.filter((job) => typeof job === "string"),
    };
  }

  async find(id: string): Promise<Job> {
    if (!(await jobIds(this.#layout)).includes(id)) throw notFound("job");
    return this.#read(id);
  }

  async cancel(id: string): Promise<Job> {
    const running = this.#running.get(id);
    running?.stop.fire("cancelled");
    await running?.ended;
    const job = await this.find(id);
    if (job.status === "running") throw new HttpError(409, "another console runs this job", "Cancel it there.");
    return job;
  }

  async close(): Promise<void> {
    const all = [...this.#running.values()];
    for (const { stop } of all) stop.fire("interrupted");
    await Promise.all(all.map(({ ended }) => ended));
  }

  #checkRoom({ kind, server }: JobRequest): void {
    const others = [...this.#running.values()].map(({ job }) => job.parameters);
    const wait = "Wait for it, or cancel it.";
    if (WRITERS.includes(kind) && others.some((other) => other.server === server && WRITERS.includes(other.kind))) {
      throw new HttpError(409, `another job is writing the flow of ${server}`, wait);
    }
    if (others.length >= MAX_RUNNING_JOBS)
      throw new HttpError(429, `${others.length} jobs are running`, "Wait for one.");
  }

  async #read(id: string): Promise<Job> {
    const running = this.#running.get(id);
    if (running) return running.job;
    const stored = await readJob(this.#layout, id);
    if (stored.job.status !== "running") return stored.job;
    // After the machine has started again, the pid may be any program's.
    const isOfThisBoot = stored.job.startedUnixMs > Date.now() - uptime() * 1000;
    const runsElsewhere = isOfThisBoot && stored.consolePid !== process.pid && isRunning(stored.consolePid);
    return runsElsewhere ? stored.job : { ...stored.job, status: "interrupted" };
  }

  async #run(job: Job, task: JobTask, stop: Running["stop"]): Promise<void> {
    const log = new AppendLog(jobFile(this.#layout, job.id, "log"), complain);
    const report = new AppendLog(jobFile(this.#layout, job.id, "report.txt"), complain);
    const code = await runInProcess(task, this.#layout.home, { log, report }, stop.promise);
    await Promise.all([log.close(), report.close()]);
    const failure = code === EXIT_FINDING && CHECKS.includes(job.parameters.kind) ? "found" : "failed";
    const status = code === 0 ? "done" : stop.fired ? await stop.promise : failure;
    await saveJob(this.#layout, { ...job, status, exitCode: code, endedUnixMs: Date.now() });
  }
}

function complain(problem: unknown): void {
  note(`stretto-console: cannot keep a job's files: ${causeOf(problem)}`);
}
