// One log as the console reads it.
import { basename } from "node:path";
import type { Episode } from "../../episode/episode.ts";
import { readVoucher, type Tool } from "../../episode/tool.ts";
import { readSessions } from "../../store/readers/sessions.ts";
import type { Effect } from "./types.ts";

const LOG_ENDING = /\.jsonl(?:\.gz)?$/;

export const isLogName = (name: string): boolean => LOG_ENDING.test(name);

/** A log's path without its ending. Its side logs are named from this. */
export const stemOf = (path: string): string => path.replace(LOG_ENDING, "");

export function sideLogsOf(path: string): { flow: string; confirm: string } {
  return { flow: `${stemOf(path)}.flow.jsonl`, confirm: `${stemOf(path)}.confirm.jsonl` };
}

export async function readLog(path: string): Promise<{ episodes: Episode[]; damage?: string }> {
  const episodes: Episode[] = [];
  let damage: string | undefined;
  const onWarning = (text: string) => {
    damage ??= text.replace(/^skipped .*?\.jsonl(?:\.gz)?: /s, "").replaceAll(path, basename(path));
  };
  for await (const { episode } of readSessions([path], { onWarning })) episodes.push(episode);
  return { episodes, damage };
}

export async function recordedTools(path: string): Promise<Tool[]> {
  return (await readLog(path)).episodes[0]?.tools ?? [];
}

/** A tool that the proxy looked up is a read even without a mark, since a user vouched for it. */
export function effectsIn({ tools = [], steps }: Episode): (tool: string) => Effect {
  const reads = new Set(tools.filter((tool) => readVoucher(tool, false)).map(({ name }) => name));
  const marksAny = tools.some(({ annotations }) => annotations?.readOnlyHint !== undefined);
  for (const step of steps) {
    if (step.kind !== "calls") continue;
    for (const { lookups = [] } of step.calls) for (const { tool } of lookups) reads.add(tool);
  }
  return (tool) => (reads.has(tool) ? "read" : marksAny ? "write" : "unknown");
}
