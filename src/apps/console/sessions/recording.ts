// One log as the console reads it.
import { basename } from "node:path";
import { callsOf, type Episode } from "../../../core/sessions/episode.ts";
import { readVoucher, type Tool } from "../../../core/sessions/tool.ts";
import { readSessions } from "../../../storage/importers/sessions.ts";
import type { Effect } from "./types.ts";

const LOG_ENDING = /\.jsonl(?:\.gz)?$/;

export const isLogName = (name: string): boolean => LOG_ENDING.test(name);

/** Where a log's side log may be. A log and its side logs are usually compressed together, so that place is first. */
export function sideLogPlaces(path: string, kind: "flow" | "confirm"): string[] {
  const plain = path.replace(LOG_ENDING, `.${kind}.jsonl`);
  return path.endsWith(".gz") ? [`${plain}.gz`, plain] : [plain, `${plain}.gz`];
}

/** The episodes are in the order of their first calls, so that each keeps its place while the log grows. */
export async function readLog(path: string): Promise<{ episodes: Episode[]; warnings: string[] }> {
  const episodes: Episode[] = [];
  const warnings: string[] = [];
  const onWarning = (text: string) =>
    warnings.push(text.replace(`skipped ${path}: `, "").replaceAll(path, basename(path)));
  for await (const { episode } of readSessions([path], { onWarning })) episodes.push(episode);
  const startOf = (episode: Episode) => (episode.startedUnixMs ?? 0) + (callsOf(episode)[0]?.sentMs ?? 0);
  return { episodes: episodes.sort((a, b) => startOf(a) - startOf(b)), warnings };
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
