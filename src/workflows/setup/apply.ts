import { checkUnchanged, saveSettings } from "../../host-config/edit/file.ts";
import { entriesOf, registration } from "../../host-config/entry.ts";
import { type RegisteredServer, updateRegistry } from "../../storage/formats/registry.ts";
import { byText } from "../../util/text.ts";
import { installFlow } from "./mode.ts";
import type { FilePlan, WrapPlan } from "./plan.ts";

export function changedFiles(plan: WrapPlan): FilePlan[] {
  return plan.files.filter(({ file, edited }) => edited.text !== file.document.text);
}

/** Carries a plan out, unless one of its files has changed since it was made. Returns the backups that it kept. */
export async function applyPlan(plan: WrapPlan): Promise<string[]> {
  const { layout } = plan;
  const changed = changedFiles(plan);
  for (const { file } of changed) await checkUnchanged(file);
  const backups: (string | undefined)[] = [];
  // A config must never name a flow that is not there yet.
  for (const install of plan.installs) backups.push(await installFlow(install, layout));
  for (const filePlan of plan.files) {
    if (changed.includes(filePlan)) {
      backups.push(await saveSettings(filePlan.file, filePlan.edited.text, layout));
      await filePlan.undo.save();
    }
    await updateRegistry(layout, (servers) => register(servers, filePlan));
  }
  return backups.filter((backup) => backup !== undefined);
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
