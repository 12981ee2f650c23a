import { Hono } from "hono";
import type { LimitFunction } from "p-limit";
import type { DataLayout } from "../../../storage/files/home.ts";
import { emptyTrash, listTrash, restore } from "./trash.ts";

export function trashRoutes({ layout, inTurn }: { layout: DataLayout; inTurn: LimitFunction }) {
  return new Hono()
    .get("/", async (c) => c.json({ trash: await listTrash(layout) }))
    .post("/:id/restore", async (c) => c.json(await inTurn(() => restore(layout, c.req.param("id")))))
    .delete("/:id?", async (c) => {
      await inTurn(() => emptyTrash(layout, c.req.param("id")));
      return c.body(null, 204);
    });
}
