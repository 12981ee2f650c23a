import { readdir } from "node:fs/promises";
import { isAbsolute, relative, sep } from "node:path";
import { causeOf, errorCode, StrettoError } from "../../util/errors.ts";
import { resolved } from "./links.ts";

/** A path's place in the data directory, with `/` between its parts. */
export const placeOf = (home: string, path: string): string => relative(home, path).split(sep).join("/");

/** Whether a path, which need not exist yet, stays in the data directory once its links are followed. */
export async function isInside(home: string, path: string): Promise<boolean> {
  const place = placeOf(await resolved(home), await resolved(path));
  return place.split("/")[0] !== ".." && !isAbsolute(place);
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
