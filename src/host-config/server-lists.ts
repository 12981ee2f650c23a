// The lists by which a host decides which servers it may start. Most know a server by its command or URL, which
// wrapping changes. A wrapped server could then vanish without a message, or escape a ban.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { ServerLists } from "../hosts/host.ts";
import { at } from "../hosts/rules.ts";
import { type Fields, fieldsOf } from "../mcp/message.ts";
import { surroundingsOf } from "./configs.ts";
import { readSettings } from "./edit/file.ts";
import { listOf } from "./entry.ts";
import type { ConfiguredServer } from "./inventory.ts";

/** An item of a list. It has one of the three. */
interface Rule {
  serverName?: unknown;
  serverCommand?: unknown;
  serverUrl?: unknown;
}

/** Why the host would not start an entry, if its lists say so. A file that does not parse is passed over. */
export async function listRefusal(server: ConfiguredServer): Promise<string | undefined> {
  const { host, entry } = server;
  const lists = host.serverLists;
  if (!lists) return undefined;
  const surroundings = surroundingsOf(server, entry.project);
  const expand = (text: string) => host.expand?.(text, surroundings) ?? text;
  const files = await readAll(listFiles(server), server);
  const command = entry.words?.map(expand);
  const url = entry.urlKey && expand(String(entry.fields[entry.urlKey]));
  const unlisted = (path: string) => `${lists.allow} in ${path} does not list it`;

  if (lists.style === "identities") {
    const required = files.find(({ settings }) => settings[lists.allow]);
    const identity = fieldsOf(at(required?.settings, lists.allow, entry.name, "identity"));
    // The longer form of an identity also matches arguments, which we do not follow. No such rule is written for the proxy.
    const fits = (rule: unknown, text?: string) =>
      text && (rule === text || (typeof rule === "object" && !entry.launch));
    return !required || fits(identity.command, command?.[0]) || fits(identity.url, url)
      ? undefined
      : unlisted(required.path);
  }

  const matches = ({ serverName, serverCommand, serverUrl }: Rule) =>
    serverName === entry.name ||
    (serverCommand !== undefined && isDeepStrictEqual(listOf(serverCommand).map(expand), command)) ||
    (typeof serverUrl === "string" && url && matchesUrl(expand(serverUrl), url));
  const denying = files.find(({ settings }) => rulesIn(settings, lists.deny).some(matches));
  if (denying) return `${lists.deny} in ${denying.path} lists it`;
  const allowing = allowingFiles(files, lists);
  const rules = allowing.flatMap(({ settings }) => rulesIn(settings, lists.allow));
  const exact = rules.filter((rule) => (url ? rule.serverUrl : rule.serverCommand));
  const counted = lists.style === "exact-first" && exact.length > 0 ? exact : rules;
  const blamed = allowing.find(({ settings }) => rulesIn(settings, lists.allow).some((rule) => exact.includes(rule)));
  return !allowing[0] || counted.some(matches) ? undefined : unlisted((blamed ?? allowing[0]).path);
}

/** Whether the user has told the host not to start an entry, in the entry itself or in a list. */
export async function isSwitchedOff(server: ConfiguredServer): Promise<boolean> {
  const { host, file, entry } = server;
  if (entry.fields.enabled === false || entry.fields.disabled === true) return true;
  const paths = host.offLists?.(surroundingsOf(server, entry.project).project) ?? [];
  const files = paths.length > 0 ? await readAll([file.path, host.userConfig(), ...listFiles(server)], server) : [];
  return files.some(({ settings }) => paths.some((path) => listOf(at(settings, ...path)).includes(entry.name)));
}

function listFiles(server: ConfiguredServer): string[] {
  const { env, project } = surroundingsOf(server, server.entry.project);
  const list = (folder: string, ending: string) =>
    (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) =>
      name.endsWith(ending) ? join(folder, name) : [],
    );
  return server.host.serverLists?.files({ env, folders: [project], list }) ?? [];
}

async function readAll(paths: string[], { host }: ConfiguredServer) {
  const read = (path: string) => readSettings(path, host.syntax).catch(() => undefined);
  const files = await Promise.all(paths.filter(existsSync).map(read));
  return files.flatMap((file) => (file ? { path: file.path, settings: fieldsOf(file.document.get([])) } : []));
}

function allowingFiles<File extends { path: string; settings: Fields }>(files: File[], lists: ServerLists): File[] {
  const managed = files.filter(({ path }) => lists.managedOnly?.files.test(path));
  const isLocked = managed.some(({ settings }) => settings[lists.managedOnly?.key ?? ""] === true);
  return (isLocked ? managed : files).filter(({ settings }) => Array.isArray(settings[lists.allow]));
}

function rulesIn(settings: Fields, key = ""): Rule[] {
  const list = settings[key];
  return Array.isArray(list) ? list.map(fieldsOf) : [];
}

/** `*` stands for any text, and a pattern without a path for any path. */
function matchesUrl(pattern: string, url: string): boolean {
  const source = pattern.replace(/[\\^$.+?()[\]{}|]/g, "\\$&").replaceAll("*", ".*");
  return new RegExp(`^${source}${/:\/\/.*\//.test(pattern) ? "" : "(?:/.*)?"}$`, "i").test(url);
}
