// Our entries in a host's file of hooks.
import type { HookEvent, Hooks, Host } from "../hosts/host.ts";
import { HOSTS } from "../hosts/known.ts";
import { fieldsOf, isFields } from "../mcp/message.ts";
import type { DataLayout } from "../storage/files/home.ts";
import { withLock } from "../storage/files/lock.ts";
import { StrettoError } from "../util/errors.ts";
import { shellWord } from "../util/text.ts";
import type { Document } from "./edit/document.ts";
import { backUp, readSettings, type SettingsFile, saveSettings } from "./edit/file.ts";
import type { KeyPath, Value } from "./edit/syntax.ts";
import { UndoRecords } from "./edit/undo.ts";
import { listOf } from "./entry.ts";
import { ownProgram } from "./launch.ts";

const HOOKS: KeyPath = ["hooks"];
const TIMEOUT_SECONDS = 10;

export interface HookPlan {
  host: Host;
  hooks: Hooks;
  file: SettingsFile;
  edited: Document;
  undo: UndoRecords;
}

/**
 * `partial` hooks work, but leave out some events, as an earlier release's do. `stale` ones do not work: Node, stretto
 * or the data directory has moved.
 */
export type HookState = "installed" | "partial" | "stale" | "absent";

export async function planHookInstall(host: Host, layout: DataLayout): Promise<HookPlan> {
  const plan = await openHooks(host, layout);
  if (stateOf(plan, layout) === "installed") return plan;
  const original = await withoutOurs(plan);
  let edited = original;
  for (const [key, value] of Object.entries(plan.hooks.required ?? {})) {
    if (edited.get([key]) === undefined) edited = edited.set([key], value);
  }
  for (const [name, event] of Object.entries(plan.hooks.events)) {
    const list = edited.get([...HOOKS, name]) ?? [];
    if (!Array.isArray(list) || !isFields(edited.get(HOOKS) ?? {})) {
      throw new StrettoError(
        `cannot add hooks to ${plan.file.path}: hooks.${name} is not a list`,
        "Mend it and try again.",
      );
    }
    edited = edited.set([...HOOKS, name, list.length], listItem(plan, event, layout));
  }
  await plan.undo.remember(HOOKS, original, edited);
  return { ...plan, edited };
}

export async function planHookUninstall(host: Host, layout: DataLayout): Promise<HookPlan> {
  const plan = await openHooks(host, layout);
  return { ...plan, edited: await withoutOurs(plan) };
}

/** Returns the path of the backup, if there was a file. With `onTrouble`, it goes on if it cannot keep one. */
export function applyHookPlan(
  { file, edited, undo }: HookPlan,
  layout: DataLayout,
  onTrouble?: (error: unknown) => undefined,
) {
  return withLock(layout.home, "configs", async () => {
    const backup = await backUp(file, layout).catch(onTrouble);
    await saveSettings(file, edited.text, layout);
    await undo.save().catch(onTrouble);
    return backup;
  });
}

export async function hookState(host: Host, layout: DataLayout): Promise<HookState> {
  return stateOf(await openHooks(host, layout), layout);
}

/** False when the host will skip one of our hooks until the user says that they trust it. */
export async function areHooksTrusted(host: Host, layout: DataLayout): Promise<boolean> {
  const { hooks, file } = await openHooks(host, layout);
  const notes = ourHooks(file.document).flatMap((path) => (hooks.trustPath ? [hooks.trustPath(path)] : []));
  if (notes.length === 0) return true;
  const { document } = await readSettings(host.userConfig(), host.syntax);
  return notes.every((path) => document.get(path) !== undefined);
}

/** What the host is told to run. */
function hookCommand(host: Host, layout: DataLayout): { command: string } {
  const [node, script] = ownProgram("stretto-hook");
  const args = [script, host.id, layout.context];
  // Gemini CLI takes a hook that cannot start as a veto, so not even a missing Node may fail.
  if (process.platform !== "win32") {
    return { command: `${[node, ...args].map(shellWord).join(" ")} "$PPID" 2>/dev/null || true` };
  }
  if (host.hooks?.runsInAnyShell) return { command: inAnyShell(node, args) };
  return { command: `& ${[node, ...args].map((word) => `'${word.replaceAll("'", "''")}'`).join(" ")} 2>$null; exit 0` };
}

/** A command line that both Git Bash and PowerShell run. They share no way to quote a program, so that must need none. */
function inAnyShell(node: string, args: string[]): string {
  const [program = "", ...words] = [node, ...args].map((word) => word.replaceAll("\\", "/"));
  const quoted = words.map((word) => {
    if (!/[$`]/.test(word)) return `"${word}"`;
    if (!word.includes("'")) return `'${word}'`;
    throw new StrettoError(`cannot write a hook that names ${word}`, "Move it to a path without a ' or a $ in it.");
  });
  return `${/^[\w:/.-]+$/.test(program) ? program : "node"} ${quoted.join(" ")}; exit 0`;
}

async function openHooks(host: Host, layout: DataLayout): Promise<HookPlan> {
  const { hooks } = host;
  if (!hooks) {
    const others = Object.values(HOSTS).flatMap((other) => (other.hooks ? [other.id] : []));
    throw new StrettoError(`stretto has no hooks for ${host.title}`, `It has them for ${others.join(", ")}.`);
  }
  const file = await readSettings(hooks.file(), "json");
  return { host, hooks, file, edited: file.document, undo: new UndoRecords(layout, file.path) };
}

function listItem({ host, hooks }: HookPlan, { matcher }: HookEvent, layout: DataLayout): Value {
  const hook = { ...hookCommand(host, layout), timeout: TIMEOUT_SECONDS * hooks.timeoutUnitsPerSecond };
  if (hooks.flat) return hook;
  return { ...(matcher && { matcher }), hooks: [{ type: "command", ...hook }] };
}

function stateOf({ host, hooks, edited }: HookPlan, layout: DataLayout): HookState {
  const ours = ourHooks(edited);
  if (ours.length === 0) return "absent";
  const wanted = hookCommand(host, layout);
  const isCurrent = (path: KeyPath) => {
    const { command, args } = fieldsOf(edited.get(path));
    return command === wanted.command && args === undefined;
  };
  const covers = (event: string) => ours.some((path) => path[1] === event);
  if (!ours.every(isCurrent)) return "stale";
  return Object.keys(hooks.events).every(covers) ? "installed" : "partial";
}

/** The paths of our hooks, under whichever events they stand. */
function ourHooks(document: Document): KeyPath[] {
  const within = (path: KeyPath): KeyPath[] => {
    const value = document.get(path);
    if (Array.isArray(value)) return value.flatMap((_, index) => within([...path, index]));
    const { command, args, hooks } = fieldsOf(value);
    if (hooks) return within([...path, "hooks"]);
    return listOf([command, ...listOf(args)]).some((word) => word.includes("stretto-hook.")) ? [path] : [];
  };
  return Object.keys(fieldsOf(document.get(HOOKS))).flatMap((event) => within([...HOOKS, event]));
}

async function withoutOurs({ edited, undo }: HookPlan): Promise<Document> {
  const ours = ourHooks(edited);
  if (ours.length === 0) return edited;
  return (await undo.recall(HOOKS, edited)) ?? ours.reduceRight(removeWithEmptied, edited);
}

/** Removes a hook, and with it the group and the event that held nothing else. */
function removeWithEmptied(document: Document, path: KeyPath): Document {
  const parent = path.slice(0, -1);
  const siblings = document.get(parent);
  if (!Array.isArray(siblings) || siblings.length > 1) return document.remove(path);
  const isGroup = parent.length > 2;
  return removeWithEmptied(document, isGroup ? parent.slice(0, -1) : parent);
}
