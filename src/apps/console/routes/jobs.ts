import { readFile } from "node:fs/promises";
import { Hono } from "hono";
import { newTimeId } from "../files/time-id.ts";
import { vouchedReads } from "../flows/vouched.ts";
import { notFound } from "../http/error.ts";
import { jsonBody } from "../http/input.ts";
import { detailOf, jobFile } from "../jobs/job-files.ts";
import { jobRequestSchema } from "../jobs/request.ts";
import { jobTaskOf } from "../jobs/task.ts";
import type { Services } from "../work/services.ts";

export function jobRoutes({ layout, index, jobs, recordedTools }: Services) {
  const detail = async (id: string) => detailOf(layout, await jobs.find(id));
  return new Hono()
    .get("/", async (c) => c.json(await jobs.list()))
    .post("/", jsonBody(jobRequestSchema), async (c) => {
      const request = c.req.valid("json");
      const id = newTimeId();
      const task = await jobTaskOf(request, id, layout, index);
      if (task.kind === "learn" && !task.reads) {
        const reads = await vouchedReads(task.server, layout, await recordedTools(task.server));
        if (reads.length > 0) task.reads = reads;
      }
      return c.json(await jobs.start(id, request, task), 201);
    })
    .get("/:id", async (c) => c.json(await detail(c.req.param("id"))))
    .post("/:id/cancel", async (c) => c.json(await jobs.cancel(c.req.param("id"))))
    .get("/:id/:report", async (c) => {
      const { id, report } = c.req.param();
      const { reports, parameters } = await detail(id);
      if (!reports.includes(report)) throw notFound("report");
      // A download, so that a report is never a page of the console's origin.
      c.header("content-disposition", `attachment; filename="${parameters.kind}-${report}"`);
      return c.text(await readFile(jobFile(layout, id, report), "utf8"));
    });
}
