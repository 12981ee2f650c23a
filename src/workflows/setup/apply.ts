import { backUp, checkUnchanged, saveSettings } from "../../host-config/edit/file.ts";
import { entriesOf, registration } from "../../host-config/entry.ts";
import { ORACLE_KEY } from "../../integrations/proxy/server-environment.ts";
import { withLock } from "../../storage/files/lock.ts";
import { type RegisteredServer, updateRegistry } from "../../storage/formats/registry.ts";
import { causeOf } from "../../util/errors.ts";
import { byText } from "../../util/text.ts";
import type { FilePlan } from "./file-plan.ts";
import type { WrapPlan } from "./plan.ts";

function changedFiles(plan: WrapPlan): FilePlan[] {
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

/**
 * Carries a plan out, unless one of its entries or policies has changed since it was made. Returns the backups that it
 * kept. Unwrapping must work on a full disk, so there a failure to write our own files goes to `onWarning`.
 */
export function applyPlan(plan: WrapPlan, onWarning?: (text: string) => void): Promise<string[]> {
  const { layout, policies, isUnwrap } = plan;
  const onTrouble = isUnwrap ? (error: unknown) => void onWarning?.(causeOf(error)) : undefined;
  return withLock(layout.home, "configs", async () => {
    const files = await Promise.all(plan.files.map((file) => file.refresh()));
    const changed = changedFiles({ ...plan, files });
    for (const { file } of changed) await checkUnchanged(file);
    const backups: (string | undefined)[] = (await policies.apply().catch(onTrouble)) ?? [];
    // Settings that waited in the console are now in effect, or overruled.
    const settled = (server: RegisteredServer) => {
      const { mode, flow, decider, threshold, holdout, ...address } = server;
      return policies.names.includes(server.name) ? address : server;
    };
    const saveRegistry = () => updateRegistry(layout, (servers) => files.reduce(register, servers).map(settled));
    for (const { file } of changed) backups.push(await backUp(file, layout).catch(onTrouble));
    // Wherever a run is killed, the registry lists each wrapped config, so that `unwrap` finds it.
    if (!isUnwrap) await saveRegistry();
    for (const { file, edited, undo } of changed) {
      await saveSettings(file, edited.text, layout);
      await undo.save().catch(onTrouble);
    }
    if (isUnwrap) await saveRegistry().catch(onTrouble);
    return backups.filter((backup) => backup !== undefined);
  });
}

/** What to tell a user whose servers have just been wrapped. */
export function adviceAfterWrapping({ files, layout }: WrapPlan): string[] {
  const advice = new Set<string>();
  for (const { host, file, servers } of files) {
    if (!servers.some(({ outcome }) => outcome === "wrapped")) continue;
    advice.add(`Everything that wrapped servers are asked and answer is recorded in ${layout.logsRoot}.`);
    if (file.path !== host.userConfig() && host.projectConfig && file.path.endsWith(host.projectConfig)) {
      advice.add(`${file.path} now holds paths of this machine: if others share it, unwrap before you commit.`);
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
