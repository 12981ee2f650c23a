import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { shellWord } from "../../util/text.ts";
import { type Finding, failure, ok } from "./finding.ts";

const OTHERS_MODE = 0o077;

/** Whether we can write in a folder, or make it, and nobody else can look in. */
export function checkFolder(folder: string): Finding {
  let nearest = folder;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  const info = statSync(nearest);
  const path = shellWord(nearest);
  if (!info.isDirectory())
    return failure("folders", `${nearest} is a file, where a folder must be`, `Move ${path} away.`);
  try {
    accessSync(nearest, constants.W_OK | constants.X_OK);
  } catch {
    return failure("folders", `${nearest} cannot be written to`, `Run \`chmod 700 ${path}\`, as its owner.`);
  }
  if (nearest !== folder) return ok("folders", `${folder} will be made when it is first needed`);
  if (process.platform === "win32" || (info.mode & OTHERS_MODE) === 0) return ok("folders", `${folder} is private`);
  return failure("folders", `other users have permission to open ${folder}`, `Run \`chmod 700 ${path}\`.`);
}
