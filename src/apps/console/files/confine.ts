// No request reaches a file outside the data directory, by its path or through a link.

import { readdir } from "node:fs/promises";
import { isAbsolute, join, relative, sep } from "node:path";
import { resolved } from "../../../storage/files/links.ts";
import { causeOf, errorCode, StrettoError } from "../../../util/errors.ts";
import { HttpError } from "../http/error.ts";

/** A path's place in the data directory, with `/` between its parts. */
export const placeOf = (home: string, path: string): string => relative(home, path).split(sep).join("/");

/** Whether a path, which need not exist yet, stays in the data directory once its links are followed. */
export async function isInside(home: string, path: string): Promise<boolean> {
  const place = placeOf(await resolved(home), await resolved(path));
  return place.split("/")[0] !== ".." && !isAbsolute(place);
}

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

/** The plain files and folders in a folder of the data directory. Links and hidden entries are left out. */
export async function listFolder(home: string, folder: string): Promise<{ files: string[]; folders: string[] }> {
  if (!(await isInside(home, folder))) return { files: [], folders: [] };
  const entries = await readdir(folder, { withFileTypes: true }).catch((error) => {
    if (errorCode(error) === "ENOENT") return [];
    throw new StrettoError(`cannot list ${folder}: ${causeOf(error)}`);
  });
  const shown = entries.filter(({ name }) => !name.startsWith("."));
  return {
    files: shown.filter((entry) => entry.isFile()).map(({ name }) => name),
    folders: shown.filter((entry) => entry.isDirectory()).map(({ name }) => name),
  };
}
