import { lstat, stat } from "node:fs/promises";
import { join } from "node:path";
import { causeOf } from "../../util/errors.ts";
import { listFolder } from "../files/folders.ts";
import type { DataLayout } from "../files/home.ts";
import { isSideLog } from "../files/side-logs.ts";
import { isLogName } from "./log.ts";

/** The logs that were written to last are checked at every look, and the others only in a full one. */
const RECENT_LOGS = 48;
/** A folder's time is coarse, so a change this soon after the last one may not show in it. */
const CLOCK_GRAIN_MS = 2000;
const STATS_AT_ONCE = 256;

export interface LogState {
  size: number;
  changedUnixMs: number;
}

/** Each log that changed since the last look, with undefined for one that is gone. */
type Changes = Map<string, LogState | undefined>;

interface Folder {
  changedUnixMs: number;
  listedUnixMs: number;
  logs: string[];
  folders: string[];
}

/** Finds the logs that came, grew or went. It polls, which works on every file system, and a quiet look is cheap. */
export class LogWatch {
  readonly #layout: DataLayout;
  readonly #onWarning: (text: string) => void;
  readonly #folders = new Map<string, Folder>();
  readonly #logs = new Map<string, LogState>();
  #recent: string[] = [];

  constructor(layout: DataLayout, onWarning: (text: string) => void) {
    this.#layout = layout;
    this.#onWarning = onWarning;
  }

  async look(isFull: boolean): Promise<Changes> {
    const suspects = new Set(isFull ? this.#logs.keys() : this.#recent);
    const changes: Changes = new Map();
    await this.#visit(this.#layout.logsRoot, suspects, changes);
    const paths = [...suspects].filter((path) => !changes.has(path));
    for (let at = 0; at < paths.length; at += STATS_AT_ONCE) {
      await Promise.all(paths.slice(at, at + STATS_AT_ONCE).map((path) => this.#check(path, changes)));
    }
    if (changes.size > 0) {
      const timeOf = (path: string) => this.#logs.get(path)?.changedUnixMs ?? 0;
      const candidates = [...new Set([...this.#recent, ...changes.keys()])].filter((path) => this.#logs.has(path));
      this.#recent = candidates.sort((a, b) => timeOf(b) - timeOf(a)).slice(0, RECENT_LOGS);
    }
    return changes;
  }

  async #visit(path: string, suspects: Set<string>, changes: Changes): Promise<void> {
    const known = this.#folders.get(path);
    const changedUnixMs = (await stat(path).catch(() => undefined))?.mtimeMs ?? 0;
    if (known?.changedUnixMs !== changedUnixMs || known.listedUnixMs - changedUnixMs < CLOCK_GRAIN_MS) {
      const listedUnixMs = Date.now();
      const { files, folders } = await listFolder(this.#layout.home, path).catch((error) => {
        // One folder that cannot be listed must not hide the others.
        this.#onWarning(causeOf(error));
        return { files: [], folders: [] as string[] };
      });
      const logs = files.filter((name) => isLogName(name) && !isSideLog(name));
      this.#folders.set(path, { changedUnixMs, listedUnixMs, logs, folders });
      for (const name of eitherOnly(known?.logs ?? [], logs)) suspects.add(join(path, name));
      for (const name of known?.folders ?? []) if (!folders.includes(name)) this.#forget(join(path, name), changes);
    }
    for (const name of this.#folders.get(path)?.folders ?? []) await this.#visit(join(path, name), suspects, changes);
  }

  /** A link may have taken the folder's place, so its logs are dropped unseen. */
  #forget(folder: string, changes: Changes): void {
    const { logs = [], folders = [] } = this.#folders.get(folder) ?? {};
    this.#folders.delete(folder);
    for (const name of logs) if (this.#logs.delete(join(folder, name))) changes.set(join(folder, name), undefined);
    for (const name of folders) this.#forget(join(folder, name), changes);
  }

  async #check(path: string, changes: Changes): Promise<void> {
    const stats = await lstat(path).catch(() => undefined);
    const state = stats?.isFile() ? { size: stats.size, changedUnixMs: stats.mtimeMs } : undefined;
    const known = this.#logs.get(path);
    if (state?.size === known?.size && state?.changedUnixMs === known?.changedUnixMs) return;
    changes.set(path, state);
    if (state) this.#logs.set(path, state);
    else this.#logs.delete(path);
  }
}

function eitherOnly(a: string[], b: string[]): string[] {
  const [inA, inB] = [new Set(a), new Set(b)];
  return [...a.filter((name) => !inB.has(name)), ...b.filter((name) => !inA.has(name))];
}
