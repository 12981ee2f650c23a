// Adding a server, and changing its settings.

import { rm } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { scrubCommand, scrubUrl } from "../../../core/redact/credentials.ts";
import { DECIDERS, SERVER_MODES } from "../../../runtime/policy.ts";
import { type RegisteredServer, readRegistry, updateRegistry } from "../../../storage/formats/registry.ts";
import { confined } from "../files/confine.ts";
import { findFlow } from "../flows/flow-files.ts";
import { isFlowPath } from "../flows/flow-name.ts";
import { HttpError } from "../http/error.ts";
import type { Services } from "../work/services.ts";
import { checkReadable, type KnownServer, type PolicySettings } from "./catalog.ts";
import { checkedSettings } from "./mode-change.ts";
import { applyConfined, planSettings } from "./rewrite.ts";

const MAX_NAME_CHARS = 100;
const ONLY_NAMES = "give only names, since values are never stored";

const share = z.number().min(0).max(1);
const decider = z.string().pipe(z.enum(DECIDERS));
const env = z.array(z.string(ONLY_NAMES).regex(/^[A-Za-z_]\w*$/, ONLY_NAMES), ONLY_NAMES);
const headers = z.array(z.string(ONLY_NAMES).regex(/^[A-Za-z][\w-]*$/, ONLY_NAMES), ONLY_NAMES);
const command = z.array(z.string().regex(/^[^\0]*$/, "it cannot hold a zero byte")).min(1);
const url = z.url({ protocol: /^https?$/, error: "give a URL that starts with http:// or https://" });

export const settingsSchema = z.strictObject({
  name: z
    .string()
    .max(MAX_NAME_CHARS)
    .refine((name) => /^\P{Cc}+$/u.test(name) && name === name.trim(), "give a name, with no space around it")
    .refine((name) => !/^\.|[/\\]\.\.|\\|^\//.test(name), "give a name, and not a path"),
  command: command.optional(),
  url: url.optional(),
  env: env.default([]),
  headers: headers.default([]),
  mode: z.enum(SERVER_MODES).default("record"),
  flow: z.string().optional(),
  decider: decider.optional(),
  threshold: share.optional(),
  holdout: share.optional(),
});

const clearable = <Schema extends z.ZodType>(schema: Schema) =>
  schema.nullable().transform((value) => value ?? undefined);

/** Only the settings that are to change, so that what another tab has changed meanwhile stays. `null` clears one. */
export const policyChangeSchema = z
  .strictObject({
    mode: z.enum(SERVER_MODES),
    flow: z.string(),
    decider: clearable(decider),
    threshold: clearable(share),
    holdout: clearable(share),
  })
  .partial();

export const serverChangeSchema = policyChangeSchema
  .extend({ command: clearable(command), url: clearable(url), env, headers })
  .partial();

type Settings = Omit<z.output<typeof settingsSchema>, "decider"> & PolicySettings;

/**
 * Saves a server. If a host's config has it, its settings wait in the registry until the user has seen the change.
 * Otherwise they go straight into the policy that its printed config follows.
 */
export async function saveServer(services: Services, input: Settings, known?: KnownServer) {
  const { layout } = services;
  if (known) checkReadable(known);
  // Before any flow is replaced, since a damaged registry refuses the change.
  await readRegistry(layout);
  const { name } = input;
  const [address, settings] = [addressOf(input, known), await checkedSettings(layout, input, known)];
  const waits = Boolean(known?.entries.length);
  if (!waits) await applyConfined(await planSettings(services, { ...settings, name }, known), name);
  const flow = settings.flow && !isFlowPath(settings.flow) ? await findFlow(layout, settings.flow) : settings.flow;
  await changeEntry(services, name, { ...address, ...(waits && { ...settings, flow }) });
}

/** Drops the settings that are not in effect yet. */
export function revertServer(services: Services, known: KnownServer): Promise<void> {
  checkReadable(known);
  const { name, command, url, env, headers } = known.server;
  if (known.entries.length === 0) {
    throw new HttpError(409, `no host's config has ${name}, so there are no settings to go back to`);
  }
  return changeEntry(services, name, known.inEffect.length > 0 ? { command, url, env, headers } : undefined);
}

export async function removeServer(services: Services, known: KnownServer): Promise<void> {
  checkReadable(known);
  const { name } = known.server;
  const wrapped = known.entries.find(({ entry }) => entry.launch);
  if (wrapped) throw new HttpError(409, `the server ${name} is wrapped in ${wrapped.file.path}`, "Unwrap it first.");
  await changeEntry(services, name);
  await rm(await confined(services.layout.home, services.layout.policy(name)), { force: true });
}

/** Replaces a server's fields in the registry, or without any, takes it out. */
function changeEntry({ layout }: Services, name: string, fields?: Omit<RegisteredServer, "name" | "configs">) {
  return updateRegistry(layout, (servers) => {
    const { configs = [] } = servers.find((server) => server.name === name) ?? {};
    return [...servers.filter((server) => server.name !== name), ...(fields ? [{ name, ...fields, configs }] : [])];
  });
}

/** How a server in a host's config is started is that file's to say, since only it holds the secrets. */
function addressOf({ command, url, env, headers }: Settings, known: KnownServer | undefined) {
  const [entry] = known?.entries ?? [];
  if (known && entry) {
    const { server } = known;
    const own = { command: server.command, url: server.url, env: server.env, headers: server.headers };
    if (!(command || url) || isDeepStrictEqual({ command, url, env, headers }, own)) return own;
    throw new HttpError(409, `${entry.file.path} says how ${server.name} is started`, "Change it there.");
  }
  // One that only its logs make known may go on without either.
  const needsOne = !known || known.server.command || known.server.url;
  if (command?.[0] ? url : !url && needsOne) throw new HttpError(400, "give either a command or a URL");
  return { command: command && scrubCommand(command), url: url && scrubUrl(url), env, headers: url ? headers : [] };
}
