import { stat } from "node:fs/promises";
import { Argument } from "commander";
import { causeOf, StrettoError } from "../../base/errors.ts";
import { dataHome, expandPath } from "../../store/home.ts";

export const placesArgument = (): Argument =>
  new Argument("[PATH...]", "where to look (default: the data directory, and wherever a flag made stretto write)");

/** The paths that the user named, or else every place that we know we wrote to. */
export async function placesToSearch(named: string[]): Promise<string[]> {
  const { readPlaces } = await import("../../store/places.ts");
  if (named.length === 0) return [dataHome(), ...(await readPlaces(dataHome()))];
  for (const path of named) {
    await stat(expandPath(path)).catch((error) => {
      throw new StrettoError(`cannot search ${path}: ${causeOf(error)}`, "Check the path.");
    });
  }
  return named.map(expandPath);
}
