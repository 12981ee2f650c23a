import { Hono } from "hono";
import { z } from "zod";
import { HOST_IDS } from "../../../hosts/host.ts";
import { HOSTS } from "../../../hosts/known.ts";
import { fileNameOf } from "../../../storage/files/home.ts";
import { confined } from "../confine.ts";
import { flowIds } from "../flows/flow-files.ts";
import { replayInputs } from "../flows/replay-inputs.ts";
import type { Projection } from "../flows/types.ts";
import { bodyOf, queryOf } from "../http/input.ts";
import { HttpError } from "../http/refusal.ts";
import type { Services } from "../services.ts";
import { findServer, listServers } from "./catalog.ts";
import { testConnection, toolRows } from "./connection.ts";
import { configFor } from "./host-config.ts";
import { previewRewrite, rewrite } from "./rewrite.ts";
import { removeServer, revertServer, saveServer, settingsSchema } from "./settings.ts";

export function serverRoutes(services: Services): Hono {
  const { layout, index, reader, analyst, inTurn } = services;
  const find = (name: string) => findServer(services, name);
  const view = async (name: string) => (await find(name)).server;

  const routes = new Hono()
    .use(async (_, next) => {
      await confined(layout.home, layout.registry);
      return next();
    })
    .get("/", async (c) => c.json(await listServers(services)))
    .post("/", async (c) => {
      const settings = await bodyOf(c, settingsSchema);
      await inTurn(async () => {
        const same = (await listServers(services)).servers.find(({ name }) => name === settings.name);
        if (same?.command || same?.url)
          throw new HttpError(409, `there is a server named ${same.name}`, "Edit that one.");
        await saveServer(services, settings);
      });
      return c.json(await view(settings.name), 201);
    })
    .get("/:name", async (c) => c.json(await view(c.req.param("name"))))
    .put("/:name", async (c) => {
      const name = c.req.param("name");
      const settings = await bodyOf(
        c,
        settingsSchema.extend({ name: z.literal(name, "it cannot change").default(name) }),
      );
      await inTurn(async () => saveServer(services, settings, await find(name)));
      return c.json(await view(name));
    })
    .delete("/:name", async (c) => {
      await inTurn(async () => removeServer(services, await find(c.req.param("name"))));
      return c.body(null, 204);
    })
    .post("/:name/revert", async (c) => {
      await inTurn(async () => revertServer(services, await find(c.req.param("name"))));
      return c.body(null, 204);
    })
    .post("/:name/test", async (c) => c.json(await testConnection(services, await find(c.req.param("name")))))
    .get("/:name/tools", async (c) => {
      const server = await view(c.req.param("name"));
      const newest = index.sessions(server.name).find(({ row }) => row.calls > 0);
      const tools = newest ? await reader.run("recordedTools", await confined(layout.home, newest.path)) : [];
      return c.json({ tools: await toolRows(services, server, tools) });
    })
    .get("/:name/config", async (c) => {
      const { host } = queryOf(c, z.object({ host: z.enum(HOST_IDS) }));
      return c.json(await configFor(HOSTS[host], await view(c.req.param("name")), layout));
    })
    .get("/:name/projection", async (c) => {
      const server = await view(c.req.param("name"));
      const { name, decider, threshold, candidate, flow = candidate ?? fileNameOf(name) } = server;
      if (!(await flowIds(layout)).includes(flow)) return c.json(null);
      const { path, logs, version } = await replayInputs(services, flow, name);
      const asked = { subject: path, version: `${version} ${decider} ${threshold}` };
      const projection = await analyst.run(asked, "projectFlow", path, logs, { decider, threshold });
      return c.json<Projection>({ flow, ...projection });
    });

  for (const kind of ["rewrite", "unwrap"] as const) {
    routes.get(`/:name/${kind}`, async (c) =>
      c.json(await previewRewrite(services, await view(c.req.param("name")), kind)),
    );
    routes.post(`/:name/${kind}`, async (c) => {
      const { digest } = await bodyOf(c, z.strictObject({ digest: z.string() }));
      return c.json({
        backups: await inTurn(async () => rewrite(services, await view(c.req.param("name")), kind, digest)),
      });
    });
  }
  return routes;
}
