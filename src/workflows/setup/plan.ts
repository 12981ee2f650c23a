// Works out what `wrap` and `unwrap` would do. Nothing is written until the plan is applied.
import { existsSync, realpathSync } from "node:fs";
import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { scrubCommand, scrubUrl } from "../../core/redact/credentials.ts";
import { type Config, type ConfigChoice, findConfigs, readConfig, usualPlaces } from "../../host-config/configs.ts";
import type { Document } from "../../host-config/edit/document.ts";
import { UndoRecords } from "../../host-config/edit/undo.ts";
import { type Entry, entriesOf, entryAt } from "../../host-config/entry.ts";
import { forwardVariables, removeLaunch, upstreamFlags, writeLaunch } from "../../host-config/entry-edits.ts";
import {
  canStart,
  type Launch,
  type LaunchFlag,
  launchWords,
  modeOf,
  ownProgram,
  recordingFlags,
  type ServerMode,
} from "../../host-config/launch.ts";
import { HOSTS } from "../../hosts/known.ts";
import { type DataLayout, expandPath } from "../../storage/files/home.ts";
import { readFlowFile } from "../../storage/formats/flow-file.ts";
import { type RegisteredServer, readRegistry } from "../../storage/formats/registry.ts";
import { StrettoError } from "../../util/errors.ts";
import { shellWord } from "../../util/text.ts";
import { asksForChange, configure, type FlowInstall, type ModeChange } from "./mode.ts";
import { obstacleTo } from "./obstacles.ts";

export interface Selection extends ConfigChoice {
  /** None means all. */
  servers: string[];
}

export interface ServerChange {
  name: string;
  project?: string;
  outcome: "wrapped" | "changed" | "unwrapped" | "unchanged" | "skipped";
  /** Its mode afterwards. Absent when it is then not wrapped. */
  mode?: ServerMode;
  /** Why it was skipped. */
  reason?: string;
  /** What the host starts, before and after, with credentials hidden. */
  before: string;
  after: string;
}

export interface FilePlan extends Config {
  edited: Document;
  undo: UndoRecords;
  servers: ServerChange[];
}

export interface WrapPlan {
  layout: DataLayout;
  files: FilePlan[];
  installs: FlowInstall[];
}

interface Chosen extends Config {
  entries: Entry[];
}

/** An entry's new document, or the reason to leave it alone. */
type Step = (plan: FilePlan, entry: Entry) => Promise<Document | string>;

export async function planWrap(selection: Selection, change: ModeChange, layout: DataLayout): Promise<WrapPlan> {
  const registered = await readRegistry(layout);
  const known = registered.filter((server) => selection.config || selection.servers.includes(server.name));
  const chosen = await narrow(await choose(selection, known), selection, change, layout);
  const installs = new Map<string, FlowInstall>();
  const files = await planFiles(chosen, layout, async (plan, entry) => {
    const { host, edited: document, undo } = plan;
    const obstacle = entry.launch ? undefined : await obstacleTo(plan, entry, selection.servers.length > 0);
    if (obstacle) return obstacle;
    const current: Launch = entry.launch ?? {
      program: [],
      flags: [...recordingFlags(entry.name, layout), ...upstreamFlags(host, entry)],
      command: entry.words ?? [],
    };
    const { flags, install, variables } = await configure(entry.name, current, change, layout);
    if (install) installs.set(install.to, install);
    const program = entry.launch && canStart(current) ? current.program : ownProgram("stretto-proxy");
    const launch = { program, flags, command: current.command };
    const written = isDeepStrictEqual(launch, entry.launch) ? document : writeLaunch(host, document, entry, launch);
    const edited = forwardVariables(host, written, entry.path, variables);
    if (edited === document) return document;
    const original = entry.launch ? await undo.recall(entry.path, document) : document;
    if (original) await undo.remember(entry.path, original, edited);
    return edited;
  });
  return { layout, files, installs: [...installs.values()] };
}

export async function planUnwrap(selection: Selection, layout: DataLayout): Promise<WrapPlan> {
  const chosen = await choose(selection, await readRegistry(layout));
  // Last in, first out: in TOML one server's tables can lie between another's.
  const lastFirst = chosen.map((config) => ({ ...config, entries: config.entries.toReversed() }));
  const files = await planFiles(lastFirst, layout, async ({ host, edited: document, undo }, entry) => {
    if (!entry.launch) return document;
    const original = (await undo.recall(entry.path, document)) ?? removeLaunch(host, document, entry, entry.launch);
    return original ?? `${host.title} cannot reach a URL without the proxy. Remove the entry yourself`;
  });
  for (const file of files) file.servers.reverse();
  return { layout, files, installs: [] };
}

async function planFiles(chosen: Chosen[], layout: DataLayout, step: Step): Promise<FilePlan[]> {
  const plans: FilePlan[] = [];
  for (const { host, file, entries } of chosen) {
    const plan: FilePlan = {
      host,
      file,
      edited: file.document,
      undo: new UndoRecords(layout, realpathSync(file.path)),
      servers: [],
    };
    for (const before of entries) {
      const result = await step(plan, before);
      const reason = typeof result === "string" ? result : undefined;
      if (typeof result !== "string") plan.edited = result;
      plan.servers.push(changeOf(before, entryAt(host, plan.edited, before.path), reason));
    }
    plans.push(plan);
  }
  return plans;
}

async function choose(selection: Selection, known: RegisteredServer[]): Promise<Chosen[]> {
  const places = await findConfigs(selection, known);
  if (places.length === 0) {
    const hosts = selection.host ? [HOSTS[selection.host]] : Object.values(HOSTS);
    const looked = hosts.flatMap(usualPlaces).map((path) => `\n  ${path}`);
    throw new StrettoError(
      "found no host's config",
      `Name one with --config FILE. None of these exists:${looked.join("")}`,
    );
  }
  const configs = await Promise.all(places.map(readConfig)).catch((error) => {
    if (places.length === 1 || !(error instanceof StrettoError)) throw error;
    throw new StrettoError(`${error.message} To go on without it, pick another config with --host or --config.`);
  });
  const all = configs.map((config) => ({ ...config, entries: entriesOf(config.host, config.file.document) }));
  const names = [...new Set(all.flatMap(({ entries }) => entries.map((entry) => entry.name)))];
  const missing = selection.servers.find((name) => !names.includes(name));
  if (missing !== undefined || names.length === 0) {
    const what = missing === undefined ? "no MCP server" : `no server named ${missing}`;
    const next =
      names.length > 0 ? `Choose from: ${names.join(", ")}.` : "`stretto init` prints an entry for a new one.";
    throw new StrettoError(`found ${what} in ${places.map((place) => place.path).join(", ")}`, next);
  }
  return selection.servers.length === 0 ? all : only(all, (entry) => selection.servers.includes(entry.name));
}

/** A flow is for one server, and a change of mode is for the hosts where that server is wrapped already. */
async function narrow(
  chosen: Chosen[],
  { servers }: Selection,
  change: ModeChange,
  layout: DataLayout,
): Promise<Chosen[]> {
  if (!asksForChange(change)) return chosen;
  const entries = chosen.flatMap((config) => config.entries);
  const { flow } = change;
  const domain = typeof flow === "string" ? (await readFlowFile(expandPath(flow))).domain : undefined;
  const hasThisFlow = ({ name }: Entry) =>
    name === domain ||
    [layout.candidate(name), layout.flow(name)].some((path) =>
      typeof flow === "string" ? basename(path) === basename(flow) : flow && existsSync(path),
    );
  const byFlow = servers.length === 0 && entries.some(hasThisFlow);
  const isWrappedElsewhere = (entry: Entry) => entries.some((other) => other.name === entry.name && other.launch);
  return only(
    chosen,
    (entry) => (!byFlow || hasThisFlow(entry)) && Boolean(entry.launch || !isWrappedElsewhere(entry)),
  );
}

function only(chosen: Chosen[], wanted: (entry: Entry) => boolean): Chosen[] {
  return chosen.map((config) => ({ ...config, entries: config.entries.filter(wanted) }));
}

function changeOf(before: Entry, after: Entry, reason: string | undefined): ServerChange {
  const edit = before.launch ? (after.launch ? "changed" : "unwrapped") : "wrapped";
  return {
    name: before.name,
    project: before.project,
    outcome: reason ? "skipped" : isDeepStrictEqual(before.fields, after.fields) ? "unchanged" : edit,
    mode: after.launch && modeOf(after.launch.flags),
    reason,
    before: describe(before),
    after: describe(after),
  };
}

function describe({ words = [], urlKey, fields, launch }: Entry): string {
  if (urlKey) return scrubUrl(String(fields[urlKey]));
  // The proxy's other flags name variables and files, never secrets.
  const shown = (flag: LaunchFlag) =>
    flag.name === "upstream" ? { ...flag, value: scrubUrl(flag.value ?? "") } : flag;
  const line = launch
    ? launchWords({ ...launch, flags: launch.flags.map(shown), command: scrubCommand(launch.command) })
    : scrubCommand(words);
  return line.map(shellWord).join(" ");
}
