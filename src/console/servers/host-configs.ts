// A server's settings as a host's config: printed to copy, or written in place.
import { createHash } from "node:crypto";
import { diffFlows } from "../../flow/review/diff.ts";
import { diffInWords } from "../../flow/review/diff-text.ts";
import type { Host } from "../../hosts/host.ts";
import { printConfig } from "../../hosts/init.ts";
import type { FlowInstall, ModeChange } from "../../hosts/mode.ts";
import { applyPlan } from "../../hosts/wrap/apply.ts";
import { headerVariables } from "../../hosts/wrap/edits.ts";
import { type Plan, planUnwrap, planWrap } from "../../hosts/wrap/plan.ts";
import { REDACTED } from "../../privacy/credentials.ts";
import { readFlowFile } from "../../store/flow-file.ts";
import type { DataLayout } from "../../store/home.ts";
import { confined, isInside } from "../confine.ts";
import { findFlow, fixedPath } from "../flows/flow-files.ts";
import { isFlowPath } from "../flows/flow-name.ts";
import { Refusal } from "../http/refusal.ts";
import type { Services } from "../services.ts";
import type { HostConfig, Rewrite, Server, ServerSettings } from "./types.ts";

/** The printed config sets these by itself. */
const OWN_VARIABLES = ["PATH", "STRETTO_HOME"];

export type RewriteKind = "rewrite" | "unwrap";

/** `flow` is an id or a path. One outside the data directory is named, and never read. */
export async function modeChangeOf(layout: DataLayout, settings: Omit<ServerSettings, "name">): Promise<ModeChange> {
  const { mode, flow, decider, threshold, holdout } = settings;
  if (mode === "record" || flow === undefined) return { recordOnly: true };
  const path = isFlowPath(flow) ? fixedPath(flow) : await findFlow(layout, flow);
  const isOurs = path !== undefined && (await isInside(layout.home, path));
  const flags = Object.entries({
    "flow-decider": decider,
    "flow-threshold": threshold,
    ...(!isOurs && { flow }),
  });
  return {
    flow: isOurs ? path : undefined,
    shadow: mode === "shadow",
    holdout: holdout ?? 0,
    set: flags.flatMap(([name, value]) => (value === undefined ? [] : { name, value: String(value) })),
    unset: ["flow-shadow", ...flags.flatMap(([name, value]) => (value === undefined ? name : []))],
  };
}

export const headerFlags = (headers: string[]): string[] => headerVariables(headers).map((pair) => pair.join("="));

export const unknownStart = (name: string): Refusal =>
  new Refusal(409, `how ${name} is started is not known`, "Edit it, and give its command or URL.");

export async function configFor(host: Host, server: Server, layout: DataLayout): Promise<HostConfig> {
  const { name, command = [], url: upstream } = server;
  if (command.length === 0 && upstream === undefined) throw unknownStart(name);
  const env = server.env.filter((variable) => !OWN_VARIABLES.includes(variable));
  const address = { name, command, upstream, upstreamHeaders: headerFlags(server.headers), env };
  const { text, notes, install } = await printConfig(
    host,
    { ...address, ...(await modeChangeOf(layout, server)) },
    layout,
  );
  if (text.includes(REDACTED))
    notes.unshift(`Fill in each ${REDACTED}: it looked like a secret, so it was not stored.`);
  if (install) notes.unshift("The new flow comes into use when you rewrite the host's config on this page.");
  return { text, file: host.userConfig(), notes: [...notes, host.reload] };
}

export async function previewRewrite(services: Services, server: Server, kind: RewriteKind): Promise<Rewrite> {
  return describe(await planFor(services, server, kind));
}

/** Makes the change that `digest` names, or none. Returns the backups. */
export async function rewrite(
  services: Services,
  server: Server,
  kind: RewriteKind,
  digest: string,
): Promise<string[]> {
  const plan = await planFor(services, server, kind);
  if ((await describe(plan)).digest !== digest) {
    throw new Refusal(409, "the change is no longer the one that was shown", "Look at it again.");
  }
  const { home, backups, registry } = services.layout;
  for (const path of [backups, registry, ...plan.installs.map(({ to }) => to)]) await confined(home, path);
  return applyPlan(plan);
}

async function planFor({ configs, layout }: Services, server: Server, kind: RewriteKind): Promise<Plan> {
  const selection = { ...configs, servers: [server.name] };
  if (kind === "unwrap") return planUnwrap(selection, layout);
  return planWrap(selection, await modeChangeOf(layout, server), layout);
}

async function describe({ files, installs }: Plan): Promise<Rewrite> {
  const touched = files.filter(({ servers }) => servers.length > 0);
  const hash = createHash("sha256").update(JSON.stringify(touched.map(({ file, servers }) => [file.path, servers])));
  for (const { bytes } of installs) hash.update(bytes);
  return {
    files: touched.map(({ host, file, servers }) => ({
      title: host.title,
      file: file.path,
      reload: host.reload,
      servers,
    })),
    installs: await Promise.all(installs.map(describeInstall)),
    digest: hash.digest("hex"),
  };
}

async function describeInstall({ from, to }: FlowInstall): Promise<Rewrite["installs"][number]> {
  const replaced = await readFlowFile(to).catch(() => undefined);
  return { from, to, changes: replaced && diffInWords(diffFlows(replaced, await readFlowFile(from))) };
}
