import { basename } from "node:path";
import { causeOf } from "../../util/errors.ts";
import { dataLayout } from "../files/home.ts";
import { resolved } from "../files/links.ts";
import { sessionLogOf } from "../files/side-logs.ts";
import { streamLines } from "../files/text-file.ts";
import { readPolicies } from "../formats/server-flows.ts";
import { FILE_KINDS } from "./file-kinds.ts";
import { isOfOpenSession } from "./open-session.ts";
import { type OwnFile, ownFiles, type Search } from "./own-files.ts";

export interface Holder extends OwnFile {
  isOpen: boolean;
  /** It does not hold the value itself, but is a side log or a cached answer of a session that does. */
  byAssociation: boolean;
}

const CACHE_KEY = /"cache_key":"([0-9a-f]{64})"/g;

/** The files of ours that hold a value, and those that belong to a session which holds it. */
export async function findHolders(
  paths: string[],
  holds: (text: string) => boolean,
  search: Search,
): Promise<Holder[]> {
  const files: OwnFile[] = [];
  const mayBeInUse = await flowsInUse(search.home);
  for await (const file of ownFiles(paths, search)) {
    files.push(file.kind === FILE_KINDS.spareFlow && mayBeInUse(file.path) ? { ...file, kind: FILE_KINDS.flow } : file);
  }

  async function someLine(path: string, test: (text: string) => boolean): Promise<boolean> {
    try {
      for await (const { text } of streamLines(path)) if (test(text)) return true;
    } catch (error) {
      search.onWarning(`cannot search ${path}: ${causeOf(error)}`);
    }
    return false;
  }

  const holding = new Set<string>();
  for (const { path } of files) if (await someLine(path, holds)) holding.add(path);

  const associated = new Set<string>();
  const answers = new Set<string>();
  for (const { path, kind } of files) {
    if (sessionLogOf(path) !== path && holding.has(sessionLogOf(path))) associated.add(path);
    const isSideLog = kind === FILE_KINDS.flowLog || kind === FILE_KINDS.confirmLog;
    if (!isSideLog || !(holding.has(path) || associated.has(path))) continue;
    await someLine(path, (text) => {
      // A log that a flag named has other people's sessions in it too.
      if (associated.has(path) || holds(text))
        for (const [, key] of text.matchAll(CACHE_KEY)) answers.add(`${key}.json`);
      return false;
    });
  }

  const holders: Holder[] = [];
  for (const file of files) {
    const byAssociation = !holding.has(file.path);
    if (byAssociation && !associated.has(file.path) && !answers.has(basename(file.path))) continue;
    holders.push({ ...file, byAssociation, isOpen: await isOfOpenSession(file.path) });
  }
  return holders;
}

/** Tells whether a policy points to a flow. One that cannot be read may point to any. */
async function flowsInUse(home: string): Promise<(path: string) => boolean> {
  const policies = (await readPolicies(dataLayout(home))).map(({ policy }) => policy);
  const paths = policies.flatMap((policy) => [policy?.serve ?? [], policy?.shadow ?? []].flat());
  const real = await Promise.all(paths.map(resolved));
  return (path) => policies.includes(undefined) || real.includes(path);
}
