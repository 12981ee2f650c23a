import { stat } from "node:fs/promises";
import { Argument } from "commander";
import { dataHome, expandPath } from "../../../storage/files/home.ts";
import { readPlaces } from "../../../storage/formats/places.ts";
import { causeOf, StrettoError } from "../../../util/errors.ts";
import { EXIT_ERROR } from "../../terminal/exit.ts";
import { warn } from "../../terminal/output.ts";

export const PLACES_OPERAND = new Argument(
  "[PATH...]",
  "where to look (default: the data directory, and wherever a flag made stretto write)",
);

/** A file that could not be read or deleted may still hold data, so the command goes on but does not succeed. */
export function warnAndFail(text: string): void {
  warn(text);
  process.exitCode = EXIT_ERROR;
}

/** The paths that the user named, or else every place that we know we wrote to. */
export async function placesToSearch(named: string[]): Promise<string[]> {
  if (named.length === 0) return [dataHome(), ...(await readPlaces(dataHome()))];
  for (const path of named) {
    await stat(expandPath(path)).catch((error) => {
      throw new StrettoError(`cannot search ${path}: ${causeOf(error)}`, "Check the path.");
    });
  }
  return named.map(expandPath);
}
