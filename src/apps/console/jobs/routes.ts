import { Hono } from "hono";
import { bodyOf } from "../http/input.ts";
import type { Services } from "../services.ts";
import { newTimeId } from "../time-id.ts";
import { argumentsOf } from "./command.ts";
import { detailOf, readReport } from "./job-files.ts";
import { jobRequestSchema } from "./request.ts";

export function jobRoutes(services: Services): Hono {
  const { layout, jobs } = services;
  const detail = async (id: string) => detailOf(layout, await jobs.find(id));
  return new Hono()
    .get("/", async (c) => c.json(await jobs.list()))
    .post("/", async (c) => {
      const request = await bodyOf(c, jobRequestSchema);
      const id = newTimeId();
      return c.json(await jobs.start(id, request, await argumentsOf(request, id, services)), 201);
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
