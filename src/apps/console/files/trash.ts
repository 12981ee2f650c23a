import { link, lstat, mkdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { PRIVATE_FOLDER_MODE } from "../../../storage/files/atomic.ts";
import { listFolder, placeOf } from "../../../storage/files/folders.ts";
import type { DataLayout } from "../../../storage/files/home.ts";
import { sumOf } from "../../../util/collections.ts";
import { causeOf, errorCode, StrettoError } from "../../../util/errors.ts";
import { byText } from "../../../util/text.ts";
import { HttpError, notFound } from "../http/error.ts";
import { confined } from "./confine.ts";
import { newTimeId, timeOfId } from "./time-id.ts";

/** Moves files to a new folder of the trash, at their paths. All of them move, or none. */
export async function moveToTrash(layout: DataLayout, paths: string[]) {
  const id = newTimeId();
  const moves = paths.map((from) => ({ from, to: join(layout.trash, id, placeOf(layout.home, from)) }));
  await moveAll(layout, moves);
  return itemAt(layout, id);
}

/** Newest first. A folder that `prune` or `forget` has emptied is left out. */
export async function listTrash(layout: DataLayout) {
  const { folders } = await listFolder(layout.home, layout.trash);
  const items = await Promise.all(
    folders
      .sort(byText)
      .reverse()
      .map((id) => itemAt(layout, id)),
  );
  return items.filter(({ files }) => files.length > 0);
}

export async function restore(layout: DataLayout, id: string) {
  const item = await findItem(layout, id);
  const moves = item.files.map((place) => ({ from: join(layout.trash, id, place), to: join(layout.home, place) }));
  await moveAll(layout, moves);
  await rm(join(layout.trash, id), { recursive: true, force: true });
  return item;
}

/** Deletes one item for good, or all. */
export async function emptyTrash(layout: DataLayout, id?: string): Promise<void> {
  const path = id === undefined ? layout.trash : join(layout.trash, (await findItem(layout, id)).id);
  await rm(await confined(layout.home, path), { recursive: true, force: true });
}

async function findItem(layout: DataLayout, id: string) {
  if (!(await listFolder(layout.home, layout.trash)).folders.includes(id)) throw notFound("item in the trash");
  return itemAt(layout, id);
}

/** What one deletion moved to the trash. `files` are the places to which restoring returns them. */
async function itemAt({ home, trash }: DataLayout, id: string) {
  async function filesIn(folder: string): Promise<string[]> {
    const { files, folders } = await listFolder(home, folder);
    const deeper = await Promise.all(folders.map((name) => filesIn(join(folder, name))));
    return [...files.map((name) => join(folder, name)), ...deeper.flat()];
  }
  const root = join(trash, id);
  const paths = (await filesIn(root)).sort((a, b) => a.length - b.length || byText(a, b));
  const [folder, ...files] = await Promise.all([root, ...paths].map((path) => lstat(path).catch(() => undefined)));
  return {
    id,
    deletedUnixMs: timeOfId(id) ?? folder?.mtimeMs ?? 0,
    files: paths.map((path) => placeOf(root, path)),
    bytes: sumOf(files, (stats) => stats?.size ?? 0),
  };
}

async function moveAll({ home }: DataLayout, moves: { from: string; to: string }[]): Promise<void> {
  for (const { from, to } of moves) await Promise.all([confined(home, from), confined(home, to)]);
  for (const [at, { from, to }] of moves.entries()) {
    try {
      await moveWithoutOverwriting(from, to);
    } catch (error) {
      for (const done of moves.slice(0, at)) await rename(done.to, done.from);
      const problem = `cannot move ${placeOf(home, from)}: ${causeOf(error)}`;
      if (errorCode(error) !== "EEXIST") throw new StrettoError(problem, "Nothing was moved.");
      throw new HttpError(409, `${placeOf(home, to)} exists, so nothing was restored`, "Delete that one first.");
    }
  }
}

/** A rename would replace what is there, where a link fails. */
async function moveWithoutOverwriting(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true, mode: PRIVATE_FOLDER_MODE });
  try {
    await link(from, to);
  } catch (error) {
    if (await lstat(to).catch(() => undefined)) throw error;
    // Not every file system has links.
    return rename(from, to);
  }
  // If `prune` or `forget` has just deleted it, the link must not keep it alive.
  await rm(from).catch(async (error) => {
    await rm(to, { force: true });
    throw error;
  });
}
