// The folder that a copy goes to.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { STAND_IN_PATTERN } from "../../../core/json/values.ts";
import { isInside } from "../../../storage/files/folders.ts";
import { streamLines } from "../../../storage/files/text-file.ts";
import { findFiles } from "../../../storage/importers/files.ts";
import { StrettoError } from "../../../util/errors.ts";
import { plural } from "../../../util/text.ts";

const STAND_IN = new RegExp(`\\b${STAND_IN_PATTERN}`);

/** Refuses an output folder that is, holds or lies in one of the inputs, by whatever links. */
export async function refuseOverlap(inputs: string[], out: string): Promise<void> {
  for (const input of inputs) {
    if (!(await isInside(input, out)) && !(await isInside(out, input))) continue;
    throw new StrettoError(
      `cannot write the copy to ${out}: it overlaps the input ${input}`,
      "Choose an --out folder apart from the sessions, so that originals and copies cannot mix.",
    );
  }
}

/** Lets the files in `names` replace an earlier copy and nothing else, and warns of the files that would lie among them. */
export async function checkContents(out: string, names: string[], onWarning: (text: string) => void): Promise<void> {
  if (!existsSync(out)) return;
  const wanted = new Set(names.map((name) => join(out, name)));
  const replaced = [...wanted].filter((path) => existsSync(path));
  if (replaced.length > 0 && !(await holdStandIn(replaced))) {
    throw new StrettoError(
      `cannot write the copy to ${out}: it would replace ${replaced[0]}, which does not look redacted`,
      "Choose a new --out folder.",
    );
  }
  const others = (await findFiles([out], onWarning)).filter(({ path, named }) => !named && !wanted.has(path));
  if (others.length === 0) return;
  onWarning(
    `${out} also holds ${plural(others.length, "file")} that this run does not write or check, such as ${others[0]?.path}`,
  );
}

async function holdStandIn(paths: string[]): Promise<boolean> {
  try {
    for (const path of paths) for await (const { text } of streamLines(path)) if (STAND_IN.test(text)) return true;
  } catch {
    // What cannot be read is not known to be a copy.
  }
  return false;
}
