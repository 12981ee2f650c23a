import { existsSync } from "node:fs";
import { readdir, readFile, stat } from "node:fs/promises";
import { type Savings, savingsOf } from "../../core/evaluate/savings/savings.ts";
import { type Usage, usageOf } from "../../core/evaluate/savings/usage.ts";
import type { Mode } from "../../core/sessions/episode.ts";
import type { ConfigChoice } from "../../host-config/configs.ts";
import { type ConfiguredServer, takeInventory } from "../../host-config/inventory.ts";
import { flagValue, modeOf } from "../../host-config/launch.ts";
import type { HostId } from "../../hosts/host.ts";
import { type DataLayout, expandPath, fileNameOf, serverOfFileName } from "../../storage/files/home.ts";
import { readFlowFile } from "../../storage/formats/flow-file.ts";
import { readSessions } from "../../storage/importers/sessions.ts";
import { sumOf } from "../../util/collections.ts";
import { causeOf, errorCode } from "../../util/errors.ts";
import { byText } from "../../util/text.ts";
import { type NextStep, nextStep, type Progress } from "./next-step.ts";

export interface ServerStatus {
  name: string;
  mode: Progress["mode"];
  configs: { host: HostId; file: string; mode: Progress["mode"] }[];
  /** Conversations with at least one call. */
  sessions: number;
  sessionsByMode: Record<Mode, number>;
  /** The flow that is served or shadowed. */
  flow?: string;
  /** A flow that was learned since, and is not in use. */
  candidate?: string;
  /** Absent until a conversation has been served. */
  savings?: Savings;
  next: NextStep;
}

export interface Status {
  home: string;
  servers: ServerStatus[];
  warnings: string[];
}

/** How many sessions a server has in each mode. */
type Count = (name: string) => Record<Mode, number>;

/** Every server that a config, the registry or the logs know of, or only those in `names`. With `count`, reads no log. */
export async function readStatus(
  names: string[],
  choice: ConfigChoice,
  layout: DataLayout,
  count?: Count,
): Promise<Status> {
  const { configured, registered, problems: warnings } = await takeInventory(choice, layout);
  const known = new Set([...configured.map(({ entry }) => entry.name), ...registered.map(({ name }) => name)]);
  const knownFolders = new Set([...known].map(fileNameOf));
  const folders = await readdir(layout.logsRoot, { withFileTypes: true }).catch((error) => {
    if (errorCode(error) !== "ENOENT") warnings.push(`cannot read ${layout.logsRoot}: ${causeOf(error)}`);
    return [];
  });
  for (const folder of folders)
    if (folder.isDirectory() && !knownFolders.has(folder.name)) known.add(serverOfFileName(folder.name));

  const servers: ServerStatus[] = [];
  for (const name of [...known].filter((name) => names.length === 0 || names.includes(name)).sort(byText)) {
    const entries = configured.filter(({ entry }) => entry.name === name);
    servers.push(await statusOf(name, entries, layout, (warning) => warnings.push(warning), count));
  }
  return { home: layout.home, servers, warnings };
}

type Warn = (warning: string) => void;

async function statusOf(
  name: string,
  entries: ConfiguredServer[],
  layout: DataLayout,
  warn: Warn,
  count: Count | undefined,
): Promise<ServerStatus> {
  const launches = entries.flatMap(({ entry }) => entry.launch ?? []);
  const flags = (launches.find((launch) => modeOf(launch.flags) !== "record") ?? launches[0])?.flags;
  const pathOf = (flag: string) => {
    const path = flags && flagValue(flags, flag);
    return path && expandPath(path);
  };
  const mode = flags ? modeOf(flags) : "off";
  const flow = pathOf("flow");
  const logs = pathOf("record") ?? layout.logs(name);
  const ownLogs = logs === layout.logs(name) ? undefined : logs;
  const usages = count ? [] : await readUsages(logs, warn);
  const sessionsByMode = count?.(name) ?? countByMode(usages);
  const savings = savingsOf(usages);
  const candidate = await waitingCandidate(layout.candidate(name), flow, warn);
  return {
    name,
    mode,
    configs: entries.map(({ host, file, entry: { launch } }) => ({
      host: host.id,
      file: file.path,
      mode: launch ? modeOf(launch.flags) : "off",
    })),
    sessions: sumOf(Object.values(sessionsByMode), Number),
    sessionsByMode,
    flow,
    candidate: candidate && layout.candidate(name),
    savings: savings.verdict === "not-served" ? undefined : savings,
    next: nextStep({ name, mode, configured: entries.length > 0, sessionsByMode, candidate, ownLogs }),
  };
}

async function readUsages(folder: string, onWarning: Warn): Promise<Usage[]> {
  const usages: Usage[] = [];
  if (!existsSync(folder)) return usages;
  try {
    for await (const { episode } of readSessions([folder], { onWarning })) usages.push(usageOf(episode));
  } catch (error) {
    onWarning(causeOf(error));
  }
  return usages.filter(({ toolCalls }) => toolCalls > 0);
}

function countByMode(usages: Usage[]): Record<Mode, number> {
  const counts = { record: 0, shadow: 0, serve: 0, holdout: 0 };
  for (const { mode } of usages) counts[mode ?? "record"]++;
  return counts;
}

/** The candidate, if it would look something up and is news: written since the flow in use, by `learn` or `promote`. */
async function waitingCandidate(path: string, inUse: string | undefined, warn: Warn): Promise<Progress["candidate"]> {
  if (!existsSync(path) || path === inUse) return undefined;
  try {
    const candidate = await readFlowFile(path);
    if (Object.keys(candidate.sites).length === 0) return undefined;
    const waiting = { promoted: candidate.promoted_on !== undefined };
    if (!inUse || !existsSync(inUse)) return waiting;
    const isNewer = (await stat(path)).mtimeMs > (await stat(inUse)).mtimeMs;
    return isNewer && !(await readFile(path)).equals(await readFile(inUse)) ? waiting : undefined;
  } catch (error) {
    warn(causeOf(error));
    return undefined;
  }
}
