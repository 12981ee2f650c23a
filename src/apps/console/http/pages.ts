import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Handler } from "hono";
import { getMimeType } from "hono/utils/mime";
import { causeOf, StrettoError } from "../../../util/errors.ts";
import { notFound } from "./error.ts";

const FOLDER = fileURLToPath(new URL("web", import.meta.url));
const APP_ROUTE = /^\/(?:$|(?:sessions|flows|servers|jobs|trash)(?:$|\/))/;

/** Serves the built pages from memory, so that no path in a request ever reaches the disk. */
export async function loadPages(): Promise<Handler> {
  const read = async (...path: string[]) => new Uint8Array(await readFile(join(FOLDER, ...path)));
  const shell = await read("index.html").catch((error) => {
    throw new StrettoError(`cannot read the pages in ${FOLDER}: ${causeOf(error)}`, "Run `npm run build`.");
  });
  const names = await readdir(join(FOLDER, "assets"));
  const assets = new Map<string, typeof shell>(
    await Promise.all(names.map(async (n) => [`/assets/${n}`, await read("assets", n)] as const)),
  );
  return (c) => {
    const asset = assets.get(c.req.path);
    if (asset) {
      // An asset's name holds a hash of its content.
      const type = getMimeType(c.req.path) ?? "application/octet-stream";
      return c.body(asset, 200, { "content-type": type, "cache-control": "max-age=31536000, immutable" });
    }
    if (!APP_ROUTE.test(c.req.path)) throw notFound("page");
    return c.body(shell, 200, { "content-type": "text/html; charset=utf-8" });
  };
}
