import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Episode } from "../../src/core/sessions/episode.ts";
import { importSessions } from "../../src/storage/importers/sessions.ts";
import { scratch } from "./programs.ts";

/** JSON Lines. A string is taken as a line that is already written. */
export const jsonLines = (lines: unknown[]) =>
  lines.map((line) => `${typeof line === "string" ? line : JSON.stringify(line)}\n`).join("");

/** A new folder that holds these files. */
export function folderOf(files: Record<string, string | Buffer>): string {
  const folder = scratch();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export async function readAll(paths: string[], server?: string) {
  const read = { episodes: [] as Episode[], formats: [] as string[], warnings: [] as string[] };
  for await (const { episode, format } of importSessions(paths, { server, onWarning: (w) => read.warnings.push(w) })) {
    read.episodes.push(episode);
    read.formats.push(format);
  }
  return read;
}

/** Reads one file with this content. */
export const readContent = (content: string | Buffer, server?: string) =>
  readAll([join(folderOf({ "file.json": content }), "file.json")], server);

/** An episode's steps in short, as `["user", "a+b", "gap", "reply"]`. */
export const outline = ({ steps }: Episode) =>
  steps.map((step) => (step.kind === "calls" ? step.calls.map(({ tool }) => tool).join("+") : step.kind));
