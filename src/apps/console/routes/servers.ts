import { Hono } from "hono";
import { z } from "zod";
import { HOST_IDS } from "../../../hosts/host.ts";
import { HOSTS } from "../../../hosts/known.ts";
import { fileNameOf } from "../../../storage/files/home.ts";
import { confined } from "../files/confine.ts";
import { findFlow, flowIds } from "../flows/flow-files.ts";
import { HttpError } from "../http/error.ts";
import { jsonBody, query } from "../http/input.ts";
import { findServer, listServers } from "../servers/catalog.ts";
import { testConnection, toolRows } from "../servers/connection.ts";
import { configFor } from "../servers/host-config.ts";
import { planRewrite, type RewriteKind } from "../servers/rewrite.ts";
import { removeServer, revertServer, saveServer, settingsSchema } from "../servers/settings.ts";
import type { Services } from "../work/services.ts";

const changeSchema = settingsSchema.extend({ name: z.string().optional() });
const digestSchema = z.strictObject({ digest: z.string() });

export function serverRoutes(services: Services) {
  const { layout, index, onReader, project, inTurn } = services;
  const find = (name: string) => findServer(services, name);
  const view = async (name: string) => (await find(name)).server;
  const plan = async (name: string, kind: RewriteKind) => planRewrite(services, await find(name), kind);
  const apply = (name: string, kind: RewriteKind, { digest }: { digest: string }) =>
    inTurn(async () => ({ backups: await (await plan(name, kind)).apply(digest) }));

  return new Hono()
    .use(async (_, next) => {
      await confined(layout.home, layout.registry);
      return next();
    })
    .get("/", async (c) => c.json(await listServers(services)))
    .post("/", jsonBody(settingsSchema), async (c) => {
      const settings = c.req.valid("json");
      await inTurn(async () => {
        const same = (await listServers(services)).servers.find(({ name }) => name === settings.name);
        if (same?.command || same?.url)
          throw new HttpError(409, `there is a server named ${same.name}`, "Edit that one.");
        await saveServer(services, settings);
      });
      return c.json(await view(settings.name), 201);
    })
    .get("/:name", async (c) => c.json(await view(c.req.param("name"))))
    .put("/:name", jsonBody(changeSchema), async (c) => {
      const name = c.req.param("name");
      const settings = { name, ...c.req.valid("json") };
      if (settings.name !== name) throw new HttpError(400, "name: it cannot change");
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
      const tools = newest ? await onReader("recordedTools", await confined(layout.home, newest.path)) : [];
      return c.json({ tools: await toolRows(services, server, tools) });
    })
    .get("/:name/config", query(z.object({ host: z.enum(HOST_IDS) })), async (c) => {
      const { host } = c.req.valid("query");
      return c.json(await configFor(HOSTS[host], await view(c.req.param("name")), layout));
    })
    .get("/:name/projection", async (c) => {
      const server = await view(c.req.param("name"));
      const { name, decider, threshold, candidate, flow = candidate ?? fileNameOf(name) } = server;
      if (!(await flowIds(layout)).includes(flow)) return c.json(null);
      const path = await findFlow(layout, flow);
      return c.json({ flow, ...(await project(name, { path, decider, threshold })) });
    })
    .get("/:name/rewrite", async (c) => c.json((await plan(c.req.param("name"), "rewrite")).preview))
    .get("/:name/unwrap", async (c) => c.json((await plan(c.req.param("name"), "unwrap")).preview))
    .post("/:name/rewrite", jsonBody(digestSchema), async (c) =>
      c.json(await apply(c.req.param("name"), "rewrite", c.req.valid("json"))),
    )
    .post("/:name/unwrap", jsonBody(digestSchema), async (c) =>
      c.json(await apply(c.req.param("name"), "unwrap", c.req.valid("json"))),
    );
}
