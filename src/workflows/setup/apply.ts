import { checkUnchanged, saveSettings } from "../../host-config/edit/file.ts";
import { entriesOf, registration } from "../../host-config/entry.ts";
import { hookState } from "../../host-config/hooks.ts";
import { ORACLE_KEY } from "../../integrations/proxy/server-environment.ts";
import { type RegisteredServer, updateRegistry } from "../../storage/formats/registry.ts";
import { byText } from "../../util/text.ts";
import type { FilePlan, WrapPlan } from "./plan.ts";

export function changedFiles(plan: WrapPlan): FilePlan[] {
  return plan.files.filter(({ file, edited }) => edited.text !== file.document.text);
}

export function hasChanges(plan: WrapPlan): boolean {
  return changedFiles(plan).length + plan.policies.changed.length + plan.policies.installs.length > 0;
}

/** Whether a plan needs a restart, as sentences. A change of policy alone needs none, unless it adds an arbiter. */
export function restartAdvice(plan: WrapPlan): string[] {
  const reloads = new Set(changedFiles(plan).map(({ host }) => host.reload));
  if (plan.policies.changed.some(({ addsArbiter }) => addsArbiter)) {
    return [`An arbiter is asked only after a restart, and with ${ORACLE_KEY} in the proxy's environment.`, ...reloads];
  }
  return reloads.size > 0 ? [...reloads] : ["No restart is needed: a running proxy follows at its next call."];
}

/** Carries a plan out, unless one of its files has changed since it was made. Returns the backups that it kept. */
export async function applyPlan(plan: WrapPlan): Promise<string[]> {
  const { layout } = plan;
  const changed = changedFiles(plan);
  for (const { file } of changed) await checkUnchanged(file);
  const backups: (string | undefined)[] = await plan.policies.apply();
  for (const filePlan of plan.files) {
    if (changed.includes(filePlan)) {
      backups.push(await saveSettings(filePlan.file, filePlan.edited.text, layout));
      await filePlan.undo.save();
    }
    await updateRegistry(layout, (servers) => register(servers, filePlan));
  }
  // Settings that waited in the console are now in effect, or overruled.
  await updateRegistry(layout, (servers) =>
    servers.map((server) => {
      const { mode, flow, decider, threshold, holdout, ...address } = server;
      return plan.policies.names.includes(server.name) ? address : server;
    }),
  );
  return backups.filter((backup) => backup !== undefined);
}

/** What to tell a user whose servers have just been wrapped. */
export async function adviceAfterWrapping({ files, layout }: WrapPlan): Promise<string[]> {
  const advice = new Set<string>();
  for (const { host, file, servers } of files) {
    if (!servers.some(({ outcome }) => outcome === "wrapped")) continue;
    advice.add(`Everything that wrapped servers are asked and answer is recorded in ${layout.logsRoot}.`);
    if (file.path !== host.userConfig() && host.projectConfig && file.path.endsWith(host.projectConfig)) {
      advice.add(`${file.path} now holds paths of this machine: if others share it, unwrap before you commit.`);
    }
    if (host.hooks && (await hookState(host, layout).catch(() => "absent")) !== "installed") {
      advice.add(`Flows save more when they see the conversation: \`stretto hook install --host ${host.id}\`.`);
    }
  }
  return [...advice];
}

/** The registry with this file's wrapped servers in it, and without those that were wrapped only here and no longer are. */
function register(servers: RegisteredServer[], { host, file, edited, servers: changes }: FilePlan): RegisteredServer[] {
  const byName = new Map(servers.map((server) => [server.name, server]));
  const elsewhere = (name: string) => byName.get(name)?.configs.filter((config) => config.file !== file.path) ?? [];
  const wrapped = entriesOf(host, edited).filter((entry) => entry.launch);
  for (const entry of wrapped) {
    const isChosen = changes.some((change) => change.name === entry.name);
    if (!entry.launch || (byName.has(entry.name) && !isChosen)) continue;
    const configs = [...elsewhere(entry.name), { host: host.id, file: file.path }];
    configs.sort((a, b) => byText(a.file, b.file));
    byName.set(entry.name, { ...registration(host, entry, entry.launch), configs });
  }
  return [...byName.values()].flatMap((server) => {
    const configs = elsewhere(server.name);
    if (configs.length === server.configs.length || wrapped.some((entry) => entry.name === server.name))
      return [server];
    return configs.length > 0 ? [{ ...server, configs }] : [];
  });
}
