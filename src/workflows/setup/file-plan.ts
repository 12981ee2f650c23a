// The edits that a plan makes to one config.
import { realpathSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { scrubCommand, scrubUrl } from "../../core/redact/credentials.ts";
import type { Config } from "../../host-config/configs.ts";
import type { Document } from "../../host-config/edit/document.ts";
import { changedMeanwhile, readSettings } from "../../host-config/edit/file.ts";
import { UndoRecords } from "../../host-config/edit/undo.ts";
import { type Entry, entryAt } from "../../host-config/entry.ts";
import type { ConfiguredServer } from "../../host-config/inventory.ts";
import { type LaunchFlag, launchWords } from "../../host-config/launch.ts";
import type { ServerMode } from "../../runtime/policy.ts";
import type { DataLayout } from "../../storage/files/home.ts";
import { shellWord } from "../../util/text.ts";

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

export interface EntryEdit {
  before: ConfiguredServer;
  after: ConfiguredServer;
}

export interface FilePlan extends Config {
  edited: Document;
  undo: UndoRecords;
  servers: ServerChange[];
  /** The entries whose text changes. */
  edits: EntryEdit[];
  /** The same edits to the file as it is now, since hosts and other runs write it too. Fails if one of its entries has changed. */
  refresh(): Promise<FilePlan>;
}

/** Edits one entry of `plan.edited`, and returns what cannot be read from the edit. */
type Step = (plan: FilePlan, entry: Entry) => Promise<Partial<ServerChange>>;

export async function planFiles(chosen: ConfiguredServer[], layout: DataLayout, step: Step): Promise<FilePlan[]> {
  const plans: FilePlan[] = [];
  for (const [file, host] of new Map(chosen.map(({ file, host }) => [file, host]))) {
    const entries = chosen.flatMap((server) => (server.file === file ? server.entry : []));
    plans.push(await planFile({ host, file }, entries, layout, step));
  }
  return plans;
}

async function planFile({ host, file }: Config, entries: Entry[], layout: DataLayout, step: Step): Promise<FilePlan> {
  async function refresh(): Promise<FilePlan> {
    const now = await readSettings(file.path, host.syntax);
    if (isDeepStrictEqual(now.bytes, file.bytes)) return plan;
    const isIntact = entries.every(({ path, fields }) => isDeepStrictEqual(now.document.get(path), fields));
    if (!isIntact) throw changedMeanwhile(file.path);
    return planFile({ host, file: now }, entries, layout, step);
  }
  const undo = new UndoRecords(layout, realpathSync(file.path));
  const plan: FilePlan = { host, file, edited: file.document, undo, servers: [], edits: [], refresh };
  for (const entry of entries) {
    const result = await step(plan, entry);
    const after = entryAt(host, plan.edited, entry.path);
    const change = changeOf(entry, after);
    plan.servers.push({ ...change, ...result });
    if (change.outcome !== "unchanged")
      plan.edits.push({ before: { host, file, entry }, after: { host, file, entry: after } });
  }
  return plan;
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
