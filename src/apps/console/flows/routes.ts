import { Hono } from "hono";
import { z } from "zod";
import { diffFlows } from "../../../core/review/diff.ts";
import { diffHeadline, diffSections } from "../../../core/review/diff-text.ts";
import { readFlowFile } from "../../../storage/formats/flow-file.ts";
import { queryOf } from "../http/input.ts";
import { HttpError } from "../http/refusal.ts";
import { listServers } from "../servers/catalog.ts";
import type { Services } from "../services.ts";
import { moveToTrash } from "../trash/trash.ts";
import { describeFlow, findFlow, flowIds } from "./flow-files.ts";
import { replayInputs } from "./replay-inputs.ts";
import type { FlowComparison, FlowDetail, FlowRow } from "./types.ts";
import { flowUsers } from "./users.ts";

export function flowRoutes(services: Services): Hono {
  const { layout, analyst, inTurn } = services;

  async function remove(id: string) {
    const path = await findFlow(layout, id);
    const [user] = (await flowUsers(services))(id);
    if (user !== undefined) {
      throw new HttpError(409, `the server ${user} would not start without this flow`, "First set it to record.");
    }
    return moveToTrash(layout, [path]);
  }

  return new Hono()
    .get("/", async (c) => {
      const usersOf = await flowUsers(services);
      const described = await Promise.all((await flowIds(layout)).map((id) => describeFlow(layout, id)));
      const flows = described.map(({ summary, ...row }): FlowRow => ({ ...row, usedBy: usersOf(row.id) }));
      return c.json({ flows });
    })
    .get("/:id", async (c) => {
      const flow = await describeFlow(layout, c.req.param("id"));
      return c.json<FlowDetail>({ ...flow, usedBy: (await flowUsers(services))(flow.id) });
    })
    .get("/:id/diff", async (c) => {
      const { from } = queryOf(c, z.object({ from: z.string() }));
      const read = async (id: string) => readFlowFile(await findFlow(layout, id));
      const diff = diffFlows(await read(from), await read(c.req.param("id")));
      return c.json<FlowComparison>({
        needsReview: diff.needsReview,
        headline: diffHeadline(diff),
        sections: diffSections(diff),
      });
    })
    .get("/:id/sweep", async (c) => {
      const { id, server, summary } = await describeFlow(layout, c.req.param("id"));
      const { servers } = await listServers(services);
      const user = servers.find(({ flow }) => flow === id);
      const recorded = services.index.servers();
      const owner = [user?.name, server, summary?.domain].find((name) => name && recorded.includes(name));
      const { path, logs, version } = await replayInputs(services, id, owner ?? server);
      const asked = { subject: path, version: `${version} ${user?.decider}` };
      return c.json(await analyst.run(asked, "sweepFlow", path, logs, user?.decider));
    })
    .delete("/:id", async (c) => c.json(await inTurn(() => remove(c.req.param("id")))));
}
