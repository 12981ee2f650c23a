// A file that the user names for a command to write. A typo must not overwrite one of its inputs.

import { stat } from "node:fs/promises";
import { causeOf, StrettoError } from "../../util/errors.ts";
import { newerNotice } from "../../util/format-versions.ts";
import { throughLink } from "./links.ts";
import { headOf } from "./text-file.ts";

/**
 * Where to write an output: at the end of any link. Fails if that would replace anything but an earlier output, which
 * is known by its `opening`. `title` is as in "an arbiter".
 */
export async function claimOutput(
  path: string,
  { title, opening }: { title: string; opening: RegExp },
): Promise<string> {
  const found = await stat(path).catch(() => undefined);
  if (!found?.isFile() || found.size === 0) return throughLink(path);
  const refusal = (why: string) =>
    new StrettoError(`cannot write ${path}: ${why}`, "Choose another name, or delete that file.");
  const head = await headOf(path).catch((error) => {
    throw refusal(causeOf(error));
  });
  const notice = newerNotice(head, path);
  if (notice) throw new StrettoError(notice);
  if (!opening.test(head)) throw refusal(`it would replace a file that is not ${title}`);
  return throughLink(path);
}
