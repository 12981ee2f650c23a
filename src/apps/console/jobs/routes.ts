import { Hono } from "hono";
import type { DataLayout } from "../../../storage/files/home.ts";
import type { SessionIndex } from "../../../storage/sessions/session-index.ts";
import { newTimeId } from "../files/time-id.ts";
import { jsonBody } from "../http/input.ts";
import { detailOf, readReport } from "./job-files.ts";
import { jobRequestSchema } from "./request.ts";
import type { JobRunner } from "./runner.ts";
import { taskOf } from "./task.ts";

export function jobRoutes({ layout, index, jobs }: { layout: DataLayout; index: SessionIndex; jobs: JobRunner }) {
  const detail = async (id: string) => detailOf(layout, await jobs.find(id));
  return new Hono()
    .get("/", async (c) => c.json(await jobs.list()))
    .post("/", jsonBody(jobRequestSchema), async (c) => {
      const request = c.req.valid("json");
      const id = newTimeId();
      return c.json(await jobs.start(id, request, await taskOf(request, id, layout, index)), 201);
    })
    .get("/:id", async (c) => c.json(await detail(c.req.param("id"))))
    .post("/:id/cancel", async (c) => c.json(await jobs.cancel(c.req.param("id"))))
    .get("/:id/:report", async (c) => {
      const job = await detail(c.req.param("id"));
      const text = await readReport(layout, job, c.req.param("report"));
      // A download, so that a report is never a page of the console's origin.
      const name = `${job.parameters.kind}-${c.req.param("report")}`;
      return c.text(text, 200, { "content-disposition": `attachment; filename="${name}"` });
    });
}
