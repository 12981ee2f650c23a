import { closeSync, fchmodSync, fstatSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { PRIVATE_FILE_MODE, PRIVATE_FOLDER_MODE } from "../../../storage/files/atomic.ts";
import { claimOutput } from "../../../storage/files/output-file.ts";
import { DUMP_OPENING } from "../../../storage/retention/file-kinds.ts";
import { causeOf, StrettoError } from "../../../util/errors.ts";
import type { OracleRequest } from "../model/request.ts";

/** One request a line, exactly as it is sent, so that `stretto ask` can read a dump and a line hashes to its key. */
export async function openDump(path: string) {
  await claimOutput(path, { title: "a request dump", opening: DUMP_OPENING });
  const attempt = <Value>(action: () => Value): Value => {
    try {
      return action();
    } catch (error) {
      throw new StrettoError(`cannot write the request dump ${path}: ${causeOf(error)}`, "Check --oracle-dump.");
    }
  };
  const file = attempt(() => {
    mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER_MODE });
    const opened = openSync(path, "w", PRIVATE_FILE_MODE);
    if (fstatSync(opened).isFile()) fchmodSync(opened, PRIVATE_FILE_MODE);
    return opened;
  });
  return {
    add: ({ body }: OracleRequest) => attempt(() => writeFileSync(file, `${body}\n`)),
    close: () => closeSync(file),
  };
}
