// Every server that the registry, a host's config or the logs know of.

import { savingsOf } from "../../../core/evaluate/savings/savings.ts";
import { registration } from "../../../host-config/entry.ts";
import { upstreamFlags } from "../../../host-config/entry-edits.ts";
import type { ConfiguredServer } from "../../../host-config/inventory.ts";
import type { Launch } from "../../../host-config/launch.ts";
import { HOSTS } from "../../../hosts/known.ts";
import { modeOfPolicy, type Policy, type ServerMode } from "../../../runtime/policy.ts";
import type { DataLayout } from "../../../storage/files/home.ts";
import type { RegisteredServer } from "../../../storage/formats/registry.ts";
import { causeOf } from "../../../util/errors.ts";
import { type PolicyInventory, takePolicyInventory } from "../../../workflows/setup/entry-policy.ts";
import { type ServerStatus, statusOfInventory } from "../../../workflows/setup/status.ts";
import { confined } from "../files/confine.ts";
import { flowIdOf } from "../flows/flow-files.ts";
import { notFound } from "../http/error.ts";
import type { Services } from "../work/services.ts";
import { activityOf, countModes } from "./activity.ts";

const SETTINGS = ["mode", "flow", "decider", "threshold", "holdout"] as const;

export type KnownServer = ReturnType<typeof describe>;
export type Server = KnownServer["server"];

/** The part of a policy that the console edits. `flow` is a flow's id, or the path of one that is kept elsewhere. */
export type PolicySettings = { mode: ServerMode } & Pick<RegisteredServer, (typeof SETTINGS)[number]>;

export async function listServers(services: Services) {
  const { known, warnings } = await survey(services);
  const hosts = Object.values(HOSTS).map(({ id, title }) => ({ id, title }));
  return { servers: known.map(({ server }) => server), hosts, warnings };
}

export async function findServer(services: Services, name: string): Promise<KnownServer> {
  const found = (await survey(services)).known.find(({ server }) => server.name === name);
  if (!found) throw notFound("server");
  return found;
}

/** How the proxy starts an entry's server, or would if it were wrapped. */
function launchOf({ host, entry }: ConfiguredServer): Launch {
  return entry.launch ?? { program: [], flags: upstreamFlags(host, entry), command: entry.words ?? [] };
}

async function survey(services: Services) {
  const { layout, configs, index } = services;
  await index.refresh();
  const inventory = await takePolicyInventory(configs, layout);
  const count = (name: string) => countModes(index.sessions(name).map(({ row }) => row));
  const { servers, warnings } = await statusOfInventory(inventory, [], layout, { servers: index.servers(), count });
  for (const folder of [layout.logsRoot, layout.flowsRoot]) {
    await confined(layout.home, folder).catch((error) => warnings.push(causeOf(error)));
  }
  return { known: servers.map((server) => describe(server, inventory, services)), warnings };
}

function describe(status: ServerStatus, inventory: PolicyInventory, { layout, index }: Services) {
  const { name, mode, shadowed, candidate, next } = status;
  const wrappedFirst = (a: ConfiguredServer, b: ConfiguredServer) => Number(!a.entry.launch) - Number(!b.entry.launch);
  const entries = inventory.configured.filter(({ entry }) => entry.name === name).sort(wrappedFirst);
  const registered = inventory.registered.find((server) => server.name === name);
  const [first] = entries;
  const address = first ? registration(first.host, first.entry, launchOf(first)) : registered;
  const { command, url, env = [], headers = [] } = address ?? {};
  const policies = (first ? entries : [status]).flatMap(({ policy }) => policy ?? []);
  // What its wrapped entries run, or with no entry, what its policy says.
  const inEffect = policies.map(settingsOf).map((one) => withFlowId(one, layout));
  const waiting = registered?.mode && { ...registered, mode: registered.mode };
  const settings = withFlowId(waiting ?? settingsOf(status.policy ?? {}), layout);
  const configsDiffer = policies.map(settingsOf).some((one, _, [other = one]) => differ(one, other));
  const isBehind = (first && policies.length === 0) || configsDiffer || inEffect.some((one) => differ(one, settings));
  const sessions = index.sessions(name).filter(({ row }) => row.calls > 0);
  const rows = sessions.map(({ row }) => row);
  const lastMode = (rows[0] ?? index.sessions(name)[0]?.row)?.mode;
  const server = {
    name,
    command,
    url,
    env,
    headers,
    ...settings,
    shadowed,
    isRegistered: registered !== undefined,
    configs: status.configs.map((config) => ({ ...config, title: HOSTS[config.host].title })),
    // With no config: its policy's mode once it has a session, or else that of its newest session.
    running: first || (lastMode && status.policy) ? mode : lastMode === "holdout" ? "serve" : lastMode,
    // Whether the hosts run something other than these settings.
    needsRewrite: registered !== undefined && isBehind,
    configsDiffer,
    sessions: sessions.length,
    activity: activityOf(rows, new Date()),
    savings: savingsOf(sessions.flatMap(({ usage }) => usage ?? []).reverse()),
    candidate: candidate && flowIdOf(layout, candidate),
    next,
  };
  // Why a config in which it was wrapped cannot be read now.
  const unreadable = inventory.problems.find((text) => registered?.configs.some(({ file }) => text.includes(file)));
  return { server, entries, inEffect, unreadable };
}

function settingsOf(policy: Policy): PolicySettings {
  const { serve, shadow, decider, threshold, holdout } = policy;
  return { mode: modeOfPolicy(policy), flow: serve ?? shadow, decider, threshold, holdout };
}

function withFlowId({ mode, flow, decider, threshold, holdout }: PolicySettings, layout: DataLayout): PolicySettings {
  return { mode, flow: flow && flowIdOf(layout, flow), decider, threshold, holdout };
}

function differ(a: PolicySettings, b: PolicySettings): boolean {
  return SETTINGS.some((key) => a[key] !== b[key]);
}
