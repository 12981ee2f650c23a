import { lstat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join } from "node:path";
import { showFlow } from "../../../core/review/show.ts";
import { listFolder } from "../../../storage/files/folders.ts";
import { type DataLayout, expandPath, serverOfFileName } from "../../../storage/files/home.ts";
import { readFlowFile } from "../../../storage/formats/flow-file.ts";
import { causeOf } from "../../../util/errors.ts";
import { byText } from "../../../util/text.ts";
import { notFound } from "../http/error.ts";
import { isFlowPath } from "./flow-name.ts";

const ENDING = ".flow.json";
const ROLES = ["candidate", "previous"] as const;

export async function flowIds({ home, flowsRoot }: DataLayout): Promise<string[]> {
  const { files } = await listFolder(home, flowsRoot);
  return files.flatMap((name) => (name.endsWith(ENDING) ? name.slice(0, -ENDING.length) : [])).sort(byText);
}

/** The path of a flow that exists. */
export async function findFlow(layout: DataLayout, id: string): Promise<string> {
  if (!(await flowIds(layout)).includes(id)) throw notFound("flow");
  return join(layout.flowsRoot, id + ENDING);
}

/** A flow's id, or else its path as it is spelled, which may hold what only its host can fill in. */
export function flowIdOf({ flowsRoot }: DataLayout, spelled: string): string {
  const path = fixedPath(spelled);
  if (path?.endsWith(ENDING) && dirname(path) === flowsRoot) return basename(path, ENDING);
  return isFlowPath(spelled) ? spelled : `./${spelled}`;
}

/** The file that a path names, unless that depends on where or how a host starts the proxy. */
export function fixedPath(spelled: string): string | undefined {
  return isAbsolute(spelled) || /^~[/\\]/.test(spelled) ? expandPath(spelled) : undefined;
}

export async function describeFlow(layout: DataLayout, id: string) {
  const path = await findFlow(layout, id);
  const role = ROLES.find((role) => id.endsWith(`.${role}`));
  const server = serverOfFileName(id.replace(/(?:\.candidate|\.previous)+$/, ""));
  const row = { id, server, role: role ?? ("main" as const), changedUnixMs: (await lstat(path)).mtimeMs };
  const read = await readFlowFile(path).then(showFlow).catch(causeOf);
  const [summary, damage] = typeof read === "string" ? [undefined, read] : [read, undefined];
  const active = summary?.sites.flatMap(({ lookups }) => lookups.filter(({ active }) => active)) ?? [];
  const sites = new Set(active.map(({ site }) => site)).size;
  return { ...row, sessions: summary?.sessions ?? 0, sites, lookups: active.length, summary, damage };
}
