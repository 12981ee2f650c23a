// What a user can ask of a wrapped server, turned into the proxy's flags.
import { existsSync } from "node:fs";
import { diffFlows, type FlowDiff } from "../../core/review/diff.ts";
import { backUp, readIfThere } from "../../host-config/edit/file.ts";
import { flagValue, type Launch, type LaunchFlag, proxyArguments } from "../../host-config/launch.ts";
import { FLAGS } from "../../integrations/proxy/flags.ts";
import { parseProxyArgs } from "../../integrations/proxy/options.ts";
import { ORACLE_KEY } from "../../integrations/proxy/server-environment.ts";
import { writeFileAtomically } from "../../storage/files/atomic.ts";
import { type DataLayout, expandPath } from "../../storage/files/home.ts";
import { readFlowFile } from "../../storage/formats/flow-file.ts";
import { StrettoError } from "../../util/errors.ts";
import { closest } from "../../util/spelling.ts";
import { shellWord } from "../../util/text.ts";

/** What is absent stays as it is. */
export interface ModeChange {
  /** A flow's file, or true for the one that was last learned for the server. */
  flow?: string | true;
  shadow?: boolean;
  /** The share of conversations that get no lookups. */
  holdout?: number;
  /** Go back to recording. */
  recordOnly?: boolean;
  set?: LaunchFlag[];
  unset?: string[];
}

/** A candidate on its way to being the served flow, so that learning again does not change what is served. */
export interface FlowInstall {
  from: string;
  to: string;
  bytes: Buffer;
  /** How it differs from the flow that it replaces, if there is one that can be read. */
  diff?: FlowDiff;
}

export interface Configured {
  flags: LaunchFlag[];
  install?: FlowInstall;
  /** The variables that the proxy must be given. */
  variables: string[];
}

/** The placeholder of each of the proxy's flags, such as `FILE`, by its name without dashes. */
const PROXY_FLAGS = new Map(
  Object.entries(FLAGS).map(([key, { takes }]) => [key.replace(/[A-Z]/g, "-$&").toLowerCase(), takes]),
);

/** The flags of a launch after a change, checked as the proxy will check them. */
export async function configure(
  name: string,
  launch: Launch,
  change: ModeChange,
  layout: DataLayout,
): Promise<Configured> {
  if (!asksForChange(change)) return { flags: launch.flags, variables: [] };
  for (const unset of change.unset ?? []) checkUnset(unset, launch);
  const chosen = change.flow === undefined ? undefined : await chooseFlow(name, change.flow, layout);
  let flags = changedFlags(launch.flags, change, chosen?.path);
  if (flagValue(flags, "flow") === undefined && (change.shadow || change.holdout)) {
    throw new StrettoError(`${name} has no flow to ${change.shadow ? "shadow" : "hold out from"}`, "Add --flow.");
  }
  const decider = flagValue(flags, "flow-decider") ?? (chosen?.hasArbiter ? "arbiter" : undefined);
  const asksOracle = decider === "arbiter" || flagValue(flags, "confirm-judge") !== undefined;
  if (asksOracle && flagValue(flags, "oracle-cache") === undefined) {
    flags = [...flags, { name: "oracle-cache", value: layout.oracleCache }];
  }
  parseProxyArgs(proxyArguments({ flags, command: launch.command }));
  const needsKey = asksOracle && flagValue(flags, "oracle") !== "replay";
  return { flags, install: chosen?.install, variables: needsKey ? [ORACLE_KEY] : [] };
}

export function asksForChange({ flow, shadow, holdout, recordOnly, set = [], unset = [] }: ModeChange): boolean {
  return Boolean(flow || shadow || recordOnly) || holdout !== undefined || set.length + unset.length > 0;
}

/** Returns the path of the backup of the flow that it replaces. */
export async function installFlow({ to, bytes }: FlowInstall, layout: DataLayout): Promise<string | undefined> {
  const replaced = await readIfThere(to);
  const backup = replaced && (await backUp(to, replaced, layout));
  await writeFileAtomically(to, bytes);
  return backup;
}

/** A flag that the proxy does not know may be taken out of an entry that has it. Any other is a typo. */
function checkUnset(name: string, { flags }: Launch): void {
  if (PROXY_FLAGS.has(name) || flags.some((flag) => flag.name === name)) return;
  const near = closest(name, PROXY_FLAGS.keys());
  const next = near ? `Did you mean ${near}?` : "See stretto-proxy --help.";
  throw new StrettoError(`cannot unset ${name}: the proxy has no such flag`, next);
}

/** For a flag as the user typed it, since hosts start servers in any folder. A placeholder is the host's to fill. */
export function withFullPath({ name, value }: LaunchFlag): LaunchFlag {
  const isPath = value && !value.startsWith("$") && /^(?:FILE|DIR)$/.test(PROXY_FLAGS.get(name) ?? "");
  return { name, value: isPath ? expandPath(value) : value };
}

function changedFlags(before: LaunchFlag[], change: ModeChange, flow: string | undefined): LaunchFlag[] {
  const set = [...(change.set ?? [])];
  const dropped = new Set(change.unset);
  if (flow !== undefined) set.unshift({ name: "flow", value: flow });
  if (change.shadow) set.push({ name: "flow-shadow" });
  else if (flow !== undefined || change.holdout) dropped.add("flow-shadow");
  if (change.holdout) set.push({ name: "flow-holdout", value: String(change.holdout) });
  else if (change.holdout === 0 || change.shadow) dropped.add("flow-holdout");
  const stays = ({ name }: LaunchFlag) => !dropped.has(name) && !(change.recordOnly && /^flow(?:-|$)/.test(name));
  // A flag that is set again keeps its place, so that asking twice changes nothing.
  const kept = before.filter(stays);
  const names = new Set([...kept, ...set].map((flag) => flag.name));
  const named = (flags: LaunchFlag[], name: string) => flags.filter((flag) => flag.name === name);
  return [...names].flatMap((name) => named(named(set, name).length > 0 ? set : kept, name));
}

async function chooseFlow(name: string, choice: string | true, layout: DataLayout) {
  const [candidate, served] = [layout.candidate(name), layout.flow(name)];
  const file = choice === true ? [candidate, served].find((path) => existsSync(path)) : expandPath(choice);
  if (!file) {
    throw new StrettoError(`no flow has been learned for ${name}`, `Run \`stretto learn ${shellWord(name)}\` first.`);
  }
  const flow = await readFlowFile(file);
  const hasArbiter = flow.arbiter !== undefined;
  if (file !== candidate) return { path: file, hasArbiter };
  const [bytes, current] = [await readIfThere(candidate), await readIfThere(served)];
  if (!bytes || current?.equals(bytes)) return { path: served, hasArbiter };
  const replaced = await readFlowFile(served).catch(() => undefined);
  const install = { from: candidate, to: served, bytes, diff: replaced && diffFlows(replaced, flow) };
  return { path: served, hasArbiter, install };
}
