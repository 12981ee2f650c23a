import type { Stats } from "node:fs";
import { lstat, readdir } from "node:fs/promises";
import { sep } from "node:path";
import { newerNotice } from "../../util/format-versions.ts";
import { plural } from "../../util/text.ts";
import { dataHome } from "../files/home.ts";
import { headOf } from "../files/text-file.ts";
import { SESSION_PLACEHOLDER } from "../formats/context-file.ts";
import { isContext } from "./file-kinds.ts";
import { isOfOpenSession } from "./open-session.ts";
import { deleteFile, type OwnFile, ownFiles } from "./own-files.ts";

const DAY_MS = 86_400_000;

export interface PruneOptions {
  days: number;
  dryRun?: boolean;
  /** Files to spare, whatever their age. */
  inUse?: string[];
  onWarning(text: string): void;
}

export interface Pruned {
  deleted: OwnFile[];
  /** Old enough, but of a session that is still open. */
  spared: OwnFile[];
}

const olderThan = (days: number) => (stats: Stats) => stats.mtimeMs < Date.now() - days * DAY_MS;

/** Deletes our logs and cached answers, at or under some paths, that were last changed more than `days` ago. */
export async function prune(paths: string[], options: PruneOptions): Promise<Pruned> {
  const { days, dryRun, inUse = [], onWarning } = options;
  const pruned: Pruned = { deleted: [], spared: [] };
  const notices: string[] = [];
  for await (const file of ownFiles(paths, { home: dataHome(), only: olderThan(days), onWarning })) {
    if (!file.kind.expires) continue;
    if (file.newer) notices.push(file.newer);
    else if (inUse.includes(file.path) || (await isOfOpenSession(file.path))) pruned.spared.push(file);
    else if (dryRun || (await deleteFile(file.path, onWarning))) pruned.deleted.push(file);
  }
  if (notices.length > 0) onWarning(`kept ${plural(notices.length, "old file")} of a later release: ${notices[0]}`);
  return pruned;
}

export interface Retention {
  days: number;
  folders: (string | undefined)[];
  /** Finds more to prune, anew for each sweep. */
  findMore?(): Promise<string[]>;
  /** Logs that a flag named, and that this process is about to append to. */
  logs: (string | undefined)[];
  /** The path given to `--context`. */
  context?: string;
  onWarning(text: string): void;
}

/**
 * Prunes now and then daily. It resolves once the files that the proxy is about to open have been dealt with.
 * Folders, which may be large, are swept in the background.
 */
export async function startRetention(retention: Retention): Promise<{ swept: Promise<void> }> {
  const { days, context, onWarning } = retention;
  const folders = retention.folders.filter((path) => path !== undefined);
  const logs = retention.logs.filter((path) => path !== undefined);
  const perSession = context?.includes(SESSION_PLACEHOLDER);

  // A flag says that these are ours, so any JSON lines will do; a flow or a config given by mistake is not that.
  for (const path of logs) await pruneNamed(path, (head) => /^\{.*\}\r?\n/.test(head) && !path.endsWith(".flow.json"));
  if (context && !perSession) await pruneNamed(context, (head) => isContext({ head }));

  setInterval(sweep, DAY_MS).unref();
  return { swept: sweep() };

  async function sweep(): Promise<void> {
    await prune([...folders, ...((await retention.findMore?.()) ?? [])], { days, inUse: logs, onWarning });
    if (!context || !perSession) return;
    for (const path of await filesOfTemplate(context)) await pruneNamed(path, (head) => isContext({ head }));
  }

  async function pruneNamed(path: string, isOurs: (head: string) => boolean): Promise<void> {
    const stats = await lstat(path).catch(() => undefined);
    if (!stats?.isFile() || !olderThan(days)(stats)) return;
    const head = await headOf(path).catch(() => "");
    const notice = newerNotice(head, path);
    if (notice) onWarning(`kept an old file of a later release: ${notice}`);
    else if (isOurs(head)) await deleteFile(path, onWarning);
  }
}

/** The files that a path with `{session}` in it can stand for. */
async function filesOfTemplate(template: string): Promise<string[]> {
  const parts = template.split(sep);
  const at = parts.findIndex((part) => part.includes(SESSION_PLACEHOLDER));
  const [before = "", after = ""] = parts[at]?.split(SESSION_PLACEHOLDER) ?? [];
  const names = await readdir(parts.slice(0, at).join(sep) + sep).catch(() => []);
  return names
    .filter((name) => name.startsWith(before) && name.endsWith(after))
    .map((name) =>
      template.replaceAll(SESSION_PLACEHOLDER, () => name.slice(before.length, name.length - after.length)),
    );
}
