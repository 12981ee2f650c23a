// Works out what `wrap` and `unwrap` would do. Nothing is written until the plan is applied.
import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { scrubCommand, scrubUrl } from "../../core/redact/credentials.ts";
import type { Config } from "../../host-config/configs.ts";
import type { Document } from "../../host-config/edit/document.ts";
import type { SettingsFile } from "../../host-config/edit/file.ts";
import { UndoRecords } from "../../host-config/edit/undo.ts";
import { type Entry, entryAt } from "../../host-config/entry.ts";
import { forwardVariables, removeLaunch, upstreamFlags, writeLaunch } from "../../host-config/entry-edits.ts";
import { type ConfiguredServer, takeInventory } from "../../host-config/inventory.ts";
import {
  canStart,
  flagValue,
  type Launch,
  type LaunchFlag,
  launchWords,
  ownProgram,
  recordingFlags,
} from "../../host-config/launch.ts";
import { modeOfPolicy, type ServerMode } from "../../runtime/policy.ts";
import type { DataLayout } from "../../storage/files/home.ts";
import { readPolicyFile } from "../../storage/formats/policy-file.ts";
import { readRegistry } from "../../storage/formats/registry.ts";
import { entryOf } from "../../util/collections.ts";
import { StrettoError } from "../../util/errors.ts";
import { shellWord } from "../../util/text.ts";
import { isPolicyFlag, policyFileOf, policyOfEntry } from "./entry-policy.ts";
import { asksForChange, type Configured, configure, type ModeChange } from "./mode.ts";
import { obstacleTo } from "./obstacles.ts";
import { PolicyPlan } from "./policy-plan.ts";
import { choose, narrow, type Selection } from "./selection.ts";

export interface ServerChange {
  name: string;
  project?: string;
  /** `changed` when its entry or its policy is. */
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
  policies: PolicyPlan;
}

/** Edits one entry of `plan.edited`, and returns what cannot be read from the edit. */
type Step = (plan: FilePlan, entry: Entry) => Promise<Partial<ServerChange>>;

export async function planWrap(selection: Selection, change: ModeChange, layout: DataLayout): Promise<WrapPlan> {
  const registered = await readRegistry(layout);
  const known = registered.filter((server) => selection.config || selection.servers.includes(server.name));
  const { configured, problems } = await takeInventory({}, layout);
  const isUnlisted = (name: string) =>
    existsSync(layout.policy(name)) && !configured.some(({ entry }) => entry.name === name);
  const mayBeUnlisted = !selection.host && !selection.config && problems.length === 0;
  const unlisted = mayBeUnlisted ? selection.servers.filter(isUnlisted) : [];
  const listed = { ...selection, servers: selection.servers.filter((name) => !unlisted.includes(name)) };
  const hasListed = unlisted.length === 0 || listed.servers.length > 0;
  const chosen = hasListed ? await narrow(await choose(listed, known), listed, change, layout) : [];

  // With no change asked for, each wrapped entry keeps its policy, whatever a newly wrapped one needs.
  const policies = new PolicyPlan(
    layout,
    followedByOthers([...configured, ...chosen], asksForChange(change) ? chosen : []),
  );
  for (const name of unlisted) await planUnlisted(name, change, policies, layout);
  const results = new Map<Entry, Configured | string>();
  for (const server of chosen.toSorted((a, b) => rankOf(b) - rankOf(a))) {
    const { entry } = server;
    const obstacle = entry.launch ? undefined : await obstacleTo(server, entry, selection.servers.length > 0);
    results.set(entry, obstacle ?? (await planPolicy(server, change, policies, layout)));
  }

  const files = await planFiles(chosen, layout, async (plan, entry) => {
    const result = results.get(entry);
    if (typeof result !== "object") return { outcome: "skipped", reason: result };
    await editEntry(plan, entry, result);
    const hasNewPolicy = entry.launch && policies.changes(policyFileOf({ ...plan, entry }));
    return { mode: modeOfPolicy(result.policy), ...(hasNewPolicy && { outcome: "changed" }) };
  });
  return { layout, files, policies };
}

/** For a server that has a policy and is in no config that we know of, as after `init`. */
export async function planUnlisted(name: string, change: ModeChange, policies: PolicyPlan, layout: DataLayout) {
  const file = layout.policy(name);
  const launch = { flags: [{ name: "policy", value: file }], command: ["server"] };
  const configured = await configure(name, launch, await readPolicyFile(file), change, layout);
  const named = [...(change.set ?? []), ...(change.unset ?? []).map((name) => ({ name }))];
  if (!named.every(isPolicyFlag) || flagValue(configured.flags, "policy") === undefined) {
    const problem = `this needs an edit of the entry of ${name}, which is in no config that stretto knows of`;
    throw new StrettoError(problem, "Name its file with --config FILE.");
  }
  await policies.set(name, file, configured);
}

export async function planUnwrap(selection: Selection, layout: DataLayout): Promise<WrapPlan> {
  const chosen = await choose(selection, await readRegistry(layout));
  const { configured, problems } = await takeInventory({}, layout);
  const kept = followedByOthers(configured, chosen);
  const released = new Map<string, string>();
  // Last in, first out: in TOML one server's tables can lie between another's.
  const files = await planFiles(chosen.toReversed(), layout, async (plan, entry) => {
    if (!entry.launch) return {};
    const { host, edited, undo } = plan;
    const original = (await undo.recall(entry.path, edited)) ?? removeLaunch(host, edited, entry, entry.launch);
    const file = policyFileOf({ ...plan, entry });
    if (file && original) released.set(file, entry.name);
    if (file && !original) kept.add(file);
    plan.edited = original ?? edited;
    const reason = `${host.title} cannot reach a URL without the proxy. Remove the entry yourself`;
    return original ? {} : { outcome: "skipped", reason };
  });
  for (const file of files.reverse()) file.servers.reverse();
  const policies = new PolicyPlan(layout, kept);
  for (const [file, name] of released) {
    // A config that cannot be read may follow it too.
    if (dirname(file) === layout.policiesRoot && problems.length === 0) await policies.remove(name, file);
  }
  return { layout, files, policies };
}

/** An entry's flags and policy after a change. The policy goes into `policies`. */
async function planPolicy(server: ConfiguredServer, change: ModeChange, policies: PolicyPlan, layout: DataLayout) {
  const { host, entry } = server;
  const launch = entry.launch ?? {
    flags: [...recordingFlags(entry.name, layout), ...upstreamFlags(host, entry)],
    command: entry.words ?? [],
  };
  const file = policyFileOf(server);
  const needsHost = launch.flags.some((flag) => isPolicyFlag(flag) && flag.value?.includes("$"));
  if (!asksForChange(change) && (file || needsHost)) {
    return { flags: launch.flags, policy: await policyOfEntry(server).catch(() => ({})), installs: [], variables: [] };
  }
  const named = flagValue(change.set ?? [], "policy");
  // Going back to recording must work from flags that the proxy refuses, too.
  const written = named ? readPolicyFile(named) : policyOfEntry(server);
  // Going back to recording works on a policy that cannot be read, and does not lift `--never`.
  const before = await (change.recordOnly
    ? written.then(
        ({ never }) => ({ never }),
        () => ({}),
      )
    : written);
  const configured = await configure(entry.name, launch, before, change, layout);
  return policies.place(entry.name, host, configured, named ?? file);
}

async function editEntry(plan: FilePlan, entry: Entry, { flags, variables }: Configured): Promise<void> {
  const { host, edited: document, undo } = plan;
  const current = entry.launch;
  // The proxy of another installation may be too old to know a policy.
  const gainsPolicy = flagValue(flags, "policy") && !flagValue(current?.flags ?? [], "policy");
  const program = current && canStart(current) && !gainsPolicy ? current.program : ownProgram("stretto-proxy");
  const launch: Launch = { program, flags, command: current?.command ?? entry.words ?? [] };
  const written = isDeepStrictEqual(launch, current) ? document : writeLaunch(host, document, entry, launch);
  plan.edited = forwardVariables(host, written, entry.path, variables);
  if (plan.edited === document) return;
  const original = current ? await undo.recall(entry.path, document) : document;
  if (original) await undo.remember(entry.path, original, plan.edited);
}

/** Of entries that need different policies, the one that keeps the server's own file ranks highest. */
function rankOf({ entry }: ConfiguredServer): number {
  const flags = entry.launch?.flags ?? [];
  return flagValue(flags, "policy") ? 2 : flagValue(flags, "flow") ? 1 : 0;
}

/** The policy files of the entries that were not chosen. */
export function followedByOthers(configured: ConfiguredServer[], chosen: ConfiguredServer[]): Set<string> {
  const idOf = ({ file, entry }: ConfiguredServer) => JSON.stringify([realpathSync(file.path), entry.path]);
  const ids = new Set(chosen.map(idOf));
  return new Set(configured.flatMap((server) => (ids.has(idOf(server)) ? [] : (policyFileOf(server) ?? []))));
}

async function planFiles(chosen: ConfiguredServer[], layout: DataLayout, step: Step): Promise<FilePlan[]> {
  const plans = new Map<SettingsFile, FilePlan>();
  for (const { host, file, entry } of chosen) {
    const undo = new UndoRecords(layout, realpathSync(file.path));
    const plan = entryOf(plans, file, () => ({ host, file, edited: file.document, undo, servers: [] }));
    const result = await step(plan, entry);
    plan.servers.push({ ...changeOf(entry, entryAt(host, plan.edited, entry.path)), ...result });
  }
  return [...plans.values()];
}

function changeOf(before: Entry, after: Entry): ServerChange {
  const edit = before.launch ? (after.launch ? "changed" : "unwrapped") : "wrapped";
  return {
    name: before.name,
    project: before.project,
    outcome: isDeepStrictEqual(before.fields, after.fields) ? "unchanged" : edit,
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
