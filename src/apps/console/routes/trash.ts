import { Hono } from "hono";
import { emptyTrash, listTrash, restore } from "../files/trash.ts";
import type { Services } from "../work/services.ts";

export function trashRoutes({ layout, inTurn }: Services) {
  return new Hono()
    .get("/", async (c) => c.json({ trash: await listTrash(layout) }))
    .post("/:id/restore", async (c) => c.json(await inTurn(() => restore(layout, c.req.param("id")))))
    .delete("/:id?", async (c) => {
      await inTurn(() => emptyTrash(layout, c.req.param("id")));
      return c.body(null, 204);
    });
}
