// Adding a server to the registry, and changing it there.
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { registration } from "../../hosts/entry.ts";
import { configure, installFlow } from "../../hosts/mode.ts";
import { scrubCommand, scrubUrl } from "../../privacy/credentials.ts";
import { type RegisteredServer, updateRegistry } from "../../store/registry.ts";
import { confined } from "../confine.ts";
import { findFlow } from "../flows/flow-files.ts";
import { Refusal } from "../http/refusal.ts";
import type { Services } from "../services.ts";
import type { KnownServer } from "./catalog.ts";
import { modeChangeOf } from "./host-configs.ts";

const MAX_NAME_CHARS = 100;
const ONLY_NAMES = "give only names, since values are never stored";

export const settingsSchema = z.strictObject({
  name: z
    .string()
    .max(MAX_NAME_CHARS)
    .refine((name) => /^\P{Cc}+$/u.test(name) && name === name.trim(), "give a name, with no space around it")
    .refine((name) => !/^\.|[/\\]\.\.|\\|^\//.test(name), "give a name, and not a path"),
  command: z
    .array(z.string().regex(/^[^\0]*$/))
    .min(1)
    .optional(),
  url: z.url({ protocol: /^https?$/, error: "give a URL that starts with http:// or https://" }).optional(),
  env: z.array(z.string(ONLY_NAMES).regex(/^[A-Za-z_]\w*$/, ONLY_NAMES), ONLY_NAMES).default([]),
  headers: z.array(z.string(ONLY_NAMES).regex(/^[A-Za-z][\w-]*$/, ONLY_NAMES), ONLY_NAMES).default([]),
  mode: z.enum(["record", "shadow", "serve"]).default("record"),
  flow: z.string().optional(),
  decider: z.enum(["reach", "habit", "arbiter"]).optional(),
  threshold: z.number().min(0).max(1).optional(),
  holdout: z.number().min(0).max(1).optional(),
});

export type SettingsInput = z.input<typeof settingsSchema>;
type Settings = z.output<typeof settingsSchema>;

/** Saves a server. A host's config is only rewritten later, once the user has seen the change. */
export async function saveServer(services: Services, input: Settings, known?: KnownServer): Promise<void> {
  const { layout } = services;
  const server = { ...addressOf(input, known), ...(await policyOf(services, input, known)), name: input.name };
  // This checks the flow and the flags as the proxy will.
  const launch = { program: [], flags: [], command: ["server"] };
  const { install } = await configure(server.name, launch, await modeChangeOf(layout, server), layout);
  if (install && !known?.entries.length) {
    for (const path of [install.to, layout.backups]) await confined(layout.home, path);
    await installFlow(install, layout);
    server.flow = install.to;
  }
  await changeEntry(services, server.name, (old) => ({ ...server, configs: old?.configs ?? [] }));
}

/** Drops the changes that no host's config has yet. */
export function revertServer(services: Services, { server, entries }: KnownServer): Promise<void> {
  const [{ host, entry } = {}] = entries;
  return changeEntry(services, server.name, (old) =>
    host && entry?.launch ? { ...registration(host, entry, entry.launch), configs: old?.configs ?? [] } : undefined,
  );
}

export function removeServer(services: Services, { server, entries }: KnownServer): Promise<void> {
  const wrapped = entries.find(({ entry }) => entry.launch);
  if (wrapped) throw new Refusal(409, `${server.name} is wrapped in ${wrapped.file.path}`, "Unwrap it first.");
  return changeEntry(services, server.name, () => undefined);
}

async function changeEntry(
  { layout }: Services,
  name: string,
  change: (old: RegisteredServer | undefined) => RegisteredServer | undefined,
): Promise<void> {
  await confined(layout.home, layout.registry);
  await updateRegistry(layout, (servers) => {
    const changed = change(servers.find((server) => server.name === name));
    return [...servers.filter((server) => server.name !== name), ...(changed ? [changed] : [])];
  });
}

/** How a server in a host's config is started is that file's to say, since only it holds the secrets. */
function addressOf({ command, url, env, headers }: Settings, known: KnownServer | undefined) {
  const [entry] = known?.entries ?? [];
  if (known && entry) {
    const { server } = known;
    const own = { command: server.command, url: server.url, env: server.env, headers: server.headers };
    if (!(command || url) || isDeepStrictEqual({ command, url, env, headers }, own)) return own;
    throw new Refusal(409, `${entry.file.path} says how ${server.name} is started`, "Change it there.");
  }
  if (!command?.[0] === !url) throw new Refusal(400, "give either a command or a URL");
  return { command: command && scrubCommand(command), url: url && scrubUrl(url), env, headers: url ? headers : [] };
}

async function policyOf(
  { layout }: Services,
  { mode, flow, decider, threshold, holdout }: Settings,
  known?: KnownServer,
) {
  if (mode === "record") return { mode };
  if (!flow) throw new Refusal(400, `flow: a server cannot ${mode} without one`, "Learn one first.");
  const isKeptElsewhere = flow === known?.server.flow && /[/\\]/.test(flow);
  const path = isKeptElsewhere ? flow : await findFlow(layout, flow);
  return { mode, flow: path, decider, threshold, holdout: (mode === "serve" && holdout) || undefined };
}
