import { randomBytes } from "node:crypto";
import { mkdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join, sep } from "node:path";
import { causeOf, StrettoError } from "../../util/errors.ts";

export const PRIVATE_FILE_MODE = 0o600;
export const PRIVATE_FOLDER_MODE = 0o700;

type Chunk = string | Uint8Array;

/** Writes a file whole or not at all, making its folder if need be. An iterable is streamed. */
export async function writeFileAtomically(
  path: string,
  content: Chunk | Iterable<Chunk> | AsyncIterable<Chunk>,
  mode = PRIVATE_FILE_MODE,
): Promise<void> {
  const temporary = join(dirname(path), `.${basename(path).slice(0, 48)}.${randomBytes(6).toString("hex")}.tmp`);
  try {
    await refuseAllButFile(path);
    await mkdir(dirname(path), { recursive: true, mode: PRIVATE_FOLDER_MODE });
    await writeFile(temporary, content, { flag: "wx", mode, flush: true });
    await rename(temporary, path);
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => {});
    if (error instanceof StrettoError) throw error;
    throw new StrettoError(`cannot write ${path}: ${causeOf(error)}`, "Choose a place that you can write to.", {
      cause: error,
    });
  }
}

/** A rename would put a file in the place of a pipe or a device, such as /dev/null. */
async function refuseAllButFile(path: string): Promise<void> {
  const found = await stat(path).catch(() => undefined);
  const isFolder = found?.isDirectory() || path.endsWith("/") || path.endsWith(sep);
  if (!isFolder && (!found || found.isFile())) return;
  throw new StrettoError(`cannot write ${path}: it is ${isFolder ? "a folder" : "not a plain file"}`, "Name a file.");
}
