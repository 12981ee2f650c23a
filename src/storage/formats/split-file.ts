import { tryParseJson } from "../../core/json/json.ts";
import { labelAt, listAt } from "../../core/json/members.ts";
import { StrettoError } from "../../util/errors.ts";
import { readText } from "../files/text-file.ts";

/** Reads a benchmark's task split, such as τ²-bench's split_tasks.json. Gives the side of each task id. */
export async function readSplitFile(path: string): Promise<Map<string | undefined, "train" | "test">> {
  const value = tryParseJson(await readText(path, "the task split"));
  const sides = new Map<string | undefined, "train" | "test">();
  for (const side of ["train", "test"] as const) {
    const ids = listAt(value, side)?.map((id) => labelAt(id));
    if (!ids || ids.includes(undefined)) {
      throw new StrettoError(
        `cannot read the task split ${path}: ${value === undefined ? "it is not JSON" : `it has no "${side}" list of task ids`}`,
        'Write it as {"train": ["1", "2"], "test": ["3"]}.',
      );
    }
    for (const id of ids) sides.set(id, side);
  }
  return sides;
}
