// No request reaches a file outside the data directory, by its path or through a link.

import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { isInside } from "../../../storage/files/folders.ts";
import { resolved } from "../../../storage/files/links.ts";
import { HttpError } from "../http/error.ts";

/** Gives the path back, or refuses it. */
export async function confined(home: string, path: string): Promise<string> {
  if (await isInside(home, path)) return path;
  throw new HttpError(403, `${path} leads out of the data directory`, "Move it in, or use the command line for it.");
}

/** Refuses a file or a folder that is or holds a link to the outside. For commands, which follow links. */
export async function confineTree(home: string, path: string, seen = new Set<string>()): Promise<void> {
  const real = await resolved(await confined(home, path));
  if (seen.has(real)) return;
  seen.add(real);
  for (const entry of await readdir(real, { withFileTypes: true }).catch(() => [])) {
    if (entry.isDirectory() || entry.isSymbolicLink()) await confineTree(home, join(path, entry.name), seen);
  }
}
