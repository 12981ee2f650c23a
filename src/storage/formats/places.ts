import { appendFile, mkdir } from "node:fs/promises";
import { join, resolve, sep } from "node:path";
import { isJsonObject, tryParseJson } from "../../core/json/json.ts";
import { causeOf, errorCode, StrettoError } from "../../util/errors.ts";
import { FORMAT_VERSIONS, refuseNewer } from "../../util/format-versions.ts";
import { PRIVATE_FILE_MODE, PRIVATE_FOLDER_MODE } from "../files/atomic.ts";
import { NOT_UNICODE } from "../files/encoding.ts";
import { dataHome } from "../files/home.ts";
import { streamLines } from "../files/text-file.ts";

const { stretto_place } = FORMAT_VERSIONS;

const placesFile = (home: string) => join(home, "places.jsonl");

/**
 * Notes where we were told to write outside the data directory, so that `prune` and `forget` look there too.
 * It never fails: without the note, those commands can still be given the path.
 */
export async function rememberPlaces(paths: (string | undefined)[], home = dataHome()): Promise<void> {
  const outside = paths.flatMap((path) => (path && !(resolve(path) + sep).startsWith(home + sep) ? resolve(path) : []));
  if (outside.length === 0) return;
  try {
    const known = new Set(await readPlaces(home));
    const lines = [...new Set(outside)]
      .filter((path) => !known.has(path))
      .map((path) => `${JSON.stringify({ stretto_place, path })}\n`);
    if (lines.length === 0) return;
    await mkdir(home, { recursive: true, mode: PRIVATE_FOLDER_MODE });
    await appendFile(placesFile(home), lines.join(""), { mode: PRIVATE_FILE_MODE });
  } catch {}
}

export async function readPlaces(home: string): Promise<string[]> {
  const file = placesFile(home);
  const places: string[] = [];
  let isUnicode = true;
  try {
    for await (const { text } of streamLines(file, () => (isUnicode = false))) {
      const line = tryParseJson(text);
      refuseNewer(line, file);
      if (isJsonObject(line) && typeof line.path === "string") places.push(line.path);
    }
  } catch (error) {
    if (errorCode(error) === "ENOENT") return [];
    if (error instanceof StrettoError) throw error;
    throw new StrettoError(`cannot read ${file}: ${causeOf(error)}`, "Name the folders to search instead.");
  }
  // `forget` must not take a file that it cannot decode for an empty one.
  if (!isUnicode && places.length === 0)
    throw new StrettoError(`cannot read ${file}: ${NOT_UNICODE.cause}`, NOT_UNICODE.next);
  return places;
}
