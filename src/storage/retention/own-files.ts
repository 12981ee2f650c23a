import type { Stats } from "node:fs";
import { lstat, readdir, realpath, rm } from "node:fs/promises";
import { join } from "node:path";
import { causeOf, errorCode } from "../../util/errors.ts";
import { newerNotice } from "../../util/format-versions.ts";
import { dataLayout } from "../files/home.ts";
import { headOf } from "../files/text-file.ts";
import { type FileKind, factsOf, kindOf } from "./file-kinds.ts";

export interface OwnFile {
  path: string;
  kind: FileKind;
  bytes: number;
  /** What to say of it, if a later release wrote it. It is then not ours to delete. */
  newer?: string;
}

export interface Search {
  home: string;
  /** Passes over a file without opening it. */
  only?: (stats: Stats) => boolean;
  onWarning(text: string): void;
}

/** The files of ours at or under some paths, each once. A path may itself be a link; no link under it is followed. */
export async function* ownFiles(paths: string[], search: Search): AsyncGenerator<OwnFile> {
  const layout = dataLayout(await realpath(search.home).catch(() => search.home));
  const seen = new Set<string>();

  async function* visit(path: string): AsyncGenerator<OwnFile> {
    if (seen.has(path)) return;
    seen.add(path);
    try {
      const stats = await lstat(path);
      if (stats.isDirectory()) {
        for (const name of (await readdir(path)).sort()) yield* visit(join(path, name));
      } else if (stats.isFile() && (search.only?.(stats) ?? true)) {
        const head = await headOf(path);
        const kind = kindOf(factsOf(path, head, layout));
        if (kind) yield { path, kind, bytes: stats.size, newer: newerNotice(head, path) };
      }
    } catch (error) {
      if (errorCode(error) !== "ENOENT") search.onWarning(`cannot read ${path}: ${causeOf(error)}`);
    }
  }

  for (const path of paths) {
    const stats = await lstat(path).catch(() => undefined);
    const real = await realpath(path).catch(() => path);
    const linksToFile = stats?.isSymbolicLink() && !(await lstat(real).catch(() => undefined))?.isDirectory();
    if (!linksToFile) yield* visit(real);
  }
}

/** Deletes a file, and says whether it is gone. */
export async function deleteFile(path: string, onWarning: (text: string) => void): Promise<boolean> {
  try {
    await rm(path, { force: true });
    return true;
  } catch (error) {
    onWarning(`cannot delete ${path}: ${causeOf(error)}`);
    return false;
  }
}
