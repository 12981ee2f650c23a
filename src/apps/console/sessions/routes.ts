import { Hono } from "hono";
import type { LimitFunction } from "p-limit";
import { z } from "zod";
import { MODES } from "../../../core/sessions/episode.ts";
import type { DataLayout } from "../../../storage/files/home.ts";
import { withSideLogs } from "../../../storage/sessions/log.ts";
import type { IndexedSession, SessionIndex } from "../../../storage/sessions/session-index.ts";
import { confined } from "../files/confine.ts";
import { HttpError, notFound } from "../http/error.ts";
import { query } from "../http/input.ts";
import { moveToTrash } from "../trash/trash.ts";
import type { SessionSource } from "./loaded.ts";
import type { LogReader } from "./tasks.ts";

const PAGE_ROWS = 50;
const MAX_PAGE_ROWS = 500;
const MAX_WAIT_MS = 600_000;

const listQuery = z.object({
  q: z.string().default(""),
  server: z.string().optional(),
  mode: z.enum(MODES).optional(),
  has: z.enum(["calls", "lookups", "writes", "failures", "damage"]).optional(),
  wait: z.coerce.number().min(0).max(MAX_WAIT_MS).optional(),
  offset: z.coerce.number().int().min(0).default(0),
  limit: z.coerce.number().int().min(1).max(MAX_PAGE_ROWS).default(PAGE_ROWS),
});

interface SessionServices {
  layout: DataLayout;
  index: SessionIndex;
  reader: LogReader;
  inTurn: LimitFunction;
}

export function sessionRoutes({ layout, index, reader, inTurn }: SessionServices) {
  async function find(id: string): Promise<IndexedSession> {
    await index.refresh();
    const session = index.find(id);
    if (!session) throw notFound("session");
    await confined(layout.home, session.path);
    return session;
  }

  async function remove(id: string) {
    const item = await index.delete(await find(id), (paths) => moveToTrash(layout, paths));
    if (!item) throw new HttpError(409, "this session is still open", "Close it in its host, and then delete it.");
    return item;
  }

  return new Hono()
    .get("/", query(listQuery), async (c) => {
      const { q, server, mode, has, offset, limit, wait } = c.req.valid("query");
      await index.refresh(wait);
      const found = index.sessions(server, { mode, has, text: q });
      return c.json({
        sessions: found.slice(offset, offset + limit).map(({ row }) => row),
        total: found.length,
        indexing: index.unreadLogs,
        servers: index.servers(),
      });
    })
    .get("/:id", async (c) => {
      const session = await find(c.req.param("id"));
      const source = await sourceOf(session);
      c.header("etag", source.revision);
      if (c.req.header("if-none-match") === source.revision) return c.body(null, 304);
      const timeline = session.row.damage ? { rows: [], warnings: [] } : await reader.run("timelineOf", source);
      const siblings = index.inLog(session.path).flatMap(({ row }) => (row.id === session.row.id ? [] : row.id));
      return c.json({ session: session.row, siblings, revision: source.revision, ...timeline }, 200);
    })
    .get("/:id/calls/:call{[0-9]+}", async (c) => {
      const source = await sourceOf(await find(c.req.param("id")));
      const detail = await reader.run("callDetail", source, Number(c.req.param("call")));
      if (!detail) throw notFound("call");
      return c.json(detail);
    })
    .delete("/:id", async (c) => c.json(await inTurn(() => remove(c.req.param("id")))));
}

async function sourceOf({ path, episode, row }: IndexedSession): Promise<SessionSource> {
  const { sizes, ...files } = await withSideLogs(path);
  return { ...files, episode, revision: `"${[row.changedUnixMs, ...sizes].join("-")}"` };
}
