// Every server that the registry, a host's config or the logs know of.

import { savingsOf } from "../../../core/evaluate/savings/savings.ts";
import { registration } from "../../../host-config/entry.ts";
import { upstreamFlags } from "../../../host-config/entry-edits.ts";
import { type ConfiguredServer, type Inventory, takeInventory } from "../../../host-config/inventory.ts";
import type { Launch } from "../../../host-config/launch.ts";
import { HOSTS } from "../../../hosts/known.ts";
import { causeOf } from "../../../util/errors.ts";
import { nextStep } from "../../../workflows/setup/next-step.ts";
import { readStatus, type ServerStatus } from "../../../workflows/setup/status.ts";
import { confined } from "../files/confine.ts";
import { flowIdOf } from "../flows/flow-files.ts";
import { notFound } from "../http/error.ts";
import { activityOf, countModes } from "./activity.ts";
import type { ServerServices } from "./services.ts";
import type { Server, ServerList, ServerSettings } from "./types.ts";

/** The settings that the console can write into a host's config. */
const POLICY = ["mode", "flow", "decider", "threshold", "holdout"] as const;

export interface KnownServer {
  server: Server;
  entries: ConfiguredServer[];
  /** Why a config in which it was wrapped cannot be read now. */
  unreadable?: string;
}

export async function listServers(services: ServerServices): Promise<ServerList> {
  const { known, warnings } = await survey(services);
  const hosts = Object.values(HOSTS).map(({ id, title }) => ({ id, title }));
  return { servers: known.map(({ server }) => server), hosts, warnings };
}

export async function findServer(services: ServerServices, name: string): Promise<KnownServer> {
  const found = (await survey(services)).known.find(({ server }) => server.name === name);
  if (!found) throw notFound("server");
  return found;
}

/** How the proxy starts an entry's server, or would if it were wrapped. */
export function launchOf({ host, entry }: ConfiguredServer): Launch {
  return entry.launch ?? { program: [], flags: upstreamFlags(host, entry), command: entry.words ?? [] };
}

async function survey(services: ServerServices): Promise<{ known: KnownServer[]; warnings: string[] }> {
  const { layout, configs, index } = services;
  await index.refresh();
  const inventory = await takeInventory(configs, layout);
  const count = (name: string) => countModes(index.sessions(name).map(({ row }) => row));
  const status = await readStatus([], configs, layout, count);
  const statuses: Standing[] = status.servers;
  for (const name of index.servers().filter((name) => !statuses.some((server) => server.name === name))) {
    const next = nextStep({ name, mode: "off", configured: false, sessionsByMode: count(name) });
    statuses.push({ name, mode: "off", configs: [], next });
  }
  const { warnings } = status;
  for (const folder of [layout.logsRoot, layout.flowsRoot]) {
    await confined(layout.home, folder).catch((error) => warnings.push(causeOf(error)));
  }
  return { known: statuses.map((server) => describe(server, inventory, services)), warnings };
}

type Standing = Pick<ServerStatus, "name" | "mode" | "configs" | "candidate" | "next">;

function describe(status: Standing, inventory: Inventory, { layout, index }: ServerServices): KnownServer {
  const { name, mode, candidate, next } = status;
  const wrappedFirst = (a: ConfiguredServer, b: ConfiguredServer) => Number(!a.entry.launch) - Number(!b.entry.launch);
  const entries = inventory.configured.filter(({ entry }) => entry.name === name).sort(wrappedFirst);
  const written = entries.map((found) => registration(found.host, found.entry, launchOf(found)));
  const wrapped = written.filter((_, at) => entries[at]?.entry.launch);
  const registered = inventory.registered.find((server) => server.name === name);
  const policy: ServerSettings = registered ?? written[0] ?? { name, env: [], headers: [], mode: "record" };
  const { command, url, env, headers } = written[0] ?? policy;
  const anyDiffersFrom = (one: ServerSettings) =>
    wrapped.some((other) => POLICY.some((key) => other[key] !== one[key]));
  const sessions = index.sessions(name).filter(({ row }) => row.calls > 0);
  const lastMode = (sessions[0] ?? index.sessions(name)[0])?.row.mode;
  const server: Server = {
    name,
    command,
    url,
    env,
    headers,
    mode: policy.mode,
    flow: policy.flow && flowIdOf(layout, policy.flow),
    decider: policy.decider,
    threshold: policy.threshold,
    holdout: policy.holdout,
    isRegistered: registered !== undefined,
    configs: status.configs.map((config) => ({ ...config, title: HOSTS[config.host].title })),
    running: entries.length > 0 ? mode : lastMode === "holdout" ? "serve" : lastMode,
    needsRewrite: registered !== undefined && entries.length > 0 && (wrapped.length === 0 || anyDiffersFrom(policy)),
    configsDiffer: wrapped.some(anyDiffersFrom),
    sessions: sessions.length,
    activity: activityOf(
      sessions.map(({ row }) => row),
      new Date(),
    ),
    savings: savingsOf(sessions.flatMap(({ usage }) => usage ?? []).reverse()),
    candidate: candidate && flowIdOf(layout, candidate),
    next,
  };
  const unreadable = inventory.problems.find((text) => registered?.configs.some(({ file }) => text.includes(file)));
  return { server, entries, unreadable };
}
