import { Hono } from "hono";
import { z } from "zod";
import { diffFlows } from "../../../core/review/diff.ts";
import { diffHeadline, diffSections } from "../../../core/review/diff-text.ts";
import { readFlowFile } from "../../../storage/formats/flow-file.ts";
import { heldBackFrom } from "../../../workflows/setup/held-back.ts";
import { moveToTrash } from "../files/trash.ts";
import { describeFlow, findFlow, flowIds } from "../flows/flow-files.ts";
import { flowUsers } from "../flows/users.ts";
import { HttpError } from "../http/error.ts";
import { query } from "../http/input.ts";
import { listServers } from "../servers/catalog.ts";
import type { Services } from "../work/services.ts";

export function flowRoutes(services: Services) {
  const { layout, configs, index, sweep, inTurn } = services;
  async function remove(id: string) {
    const path = await findFlow(layout, id);
    const [user] = (await flowUsers(configs, layout))(id);
    if (user !== undefined) {
      throw new HttpError(409, `the server ${user} uses this flow`, "First set it to record.");
    }
    return moveToTrash(layout, [path]);
  }

  return new Hono()
    .get("/", async (c) => {
      const usersOf = await flowUsers(configs, layout);
      const described = await Promise.all((await flowIds(layout)).map((id) => describeFlow(layout, id)));
      const flows = described.map(({ summary, ...row }) => ({ ...row, usedBy: usersOf(row.id) }));
      return c.json({ flows });
    })
    .get("/:id", async (c) => {
      const flow = await describeFlow(layout, c.req.param("id"));
      const usedBy = (await flowUsers(configs, layout))(flow.id);
      const heldBack = await heldBackFrom([flow.server, ...usedBy], flow.summary?.tools ?? [], configs, layout);
      return c.json({ ...flow, usedBy, heldBack });
    })
    .get("/:id/diff", query(z.object({ from: z.string() })), async (c) => {
      const { from } = c.req.valid("query");
      const read = async (id: string) => readFlowFile(await findFlow(layout, id));
      const diff = diffFlows(await read(from), await read(c.req.param("id")));
      return c.json({ needsReview: diff.needsReview, headline: diffHeadline(diff), sections: diffSections(diff) });
    })
    .get("/:id/sweep", async (c) => {
      const { id, server, summary } = await describeFlow(layout, c.req.param("id"));
      const user = (await listServers(services)).servers.find(({ flow }) => flow === id);
      const recorded = index.servers();
      const owner = [user?.name, server, summary?.domain].find((name) => name && recorded.includes(name));
      return c.json(await sweep(owner ?? server, { path: await findFlow(layout, id), decider: user?.decider }));
    })
    .delete("/:id", async (c) => c.json(await inTurn(() => remove(c.req.param("id")))));
}
