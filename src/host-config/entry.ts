// One server's entry in a host's config.

import { existsSync } from "node:fs";
import { scrubCommand, scrubUrl } from "../core/redact/credentials.ts";
import type { Host } from "../hosts/host.ts";
import { type Fields, fieldsOf, isFields, textOf } from "../mcp/message.ts";
import type { RegisteredServer } from "../storage/formats/registry.ts";
import type { Document } from "./edit/document.ts";
import type { KeyPath } from "./edit/syntax.ts";
import { flagValue, flagValues, type Launch, parseLaunch } from "./launch.ts";

export interface Entry {
  name: string;
  path: KeyPath;
  /** The project that it belongs to, in a file that holds several. */
  project?: string;
  fields: Fields;
  /** Its command and arguments, when it has a command and all are text. */
  words?: string[];
  /** The key that holds its URL, when it has one and no command. */
  urlKey?: string;
  /** Set when it starts the proxy. */
  launch?: Launch;
}

export function entriesOf(host: Host, document: Document): Entry[] {
  const { serversKey, projectsKey } = host;
  const namesAt = (path: KeyPath) => Object.keys(fieldsOf(document.get(path)));
  const inProjects = (key: string) => namesAt([key]).map((project) => [key, project, serversKey]);
  return [[serversKey], ...(projectsKey ? inProjects(projectsKey) : [])].flatMap((table) =>
    namesAt(table)
      .filter((name) => isFields(document.get([...table, name])))
      .map((name) => entryAt(host, document, [...table, name])),
  );
}

export function entryAt(host: Host, document: Document, path: KeyPath): Entry {
  const fields = fieldsOf(document.get(path));
  const { command, args = [] } = fields;
  const line: unknown[] = Array.isArray(args) ? [...commandWords(host, command), ...args] : [];
  const words = command && line.length > 0 && line.every((word) => typeof word === "string") ? line : undefined;
  return {
    name: String(path.at(-1)),
    path,
    project: path.length > 2 ? String(path[1]) : undefined,
    fields,
    words,
    urlKey: command === undefined ? host.remote?.url.find((key) => textOf(fields[key])) : undefined,
    launch: words && parseLaunch(words),
  };
}

/** Some hosts take a whole command line for a command. Quotes group its words, and a file's own name is not split. */
function commandWords(host: Host, command: unknown): unknown[] {
  if (!host.splitsCommand || typeof command !== "string" || !/\S\s+\S/.test(command)) return [command];
  if (existsSync(host.expand?.(command, { env: process.env, project: process.cwd() }) ?? command)) return [command];
  const words = command.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/** The members of a table whose values are text. */
export function textsOf(table: unknown): Record<string, string> {
  const members = Object.entries(fieldsOf(table));
  return Object.fromEntries(members.flatMap(([key, value]) => (typeof value === "string" ? [[key, value]] : [])));
}

export function listOf(value: unknown): string[] {
  return Array.isArray(value) ? value.flatMap((item) => textOf(item) ?? []) : [];
}

/** The variables that an entry hands on by listing their names. */
export function listedVariables({ forwarding }: Host, { fields }: Entry): string[] {
  const items = forwarding && "listKey" in forwarding ? fields[forwarding.listKey] : undefined;
  return Array.isArray(items) ? listOf(items.map((item) => fieldsOf(item).name ?? item)) : [];
}

/** How a wrapped entry reaches its server, without its secrets. */
export function registration(host: Host, entry: Entry, { flags, command }: Launch): Omit<RegisteredServer, "configs"> {
  const url = flagValue(flags, "upstream");
  const headers = flagValues(flags, "upstream-header").map((header) => header.replace(/=.*/s, ""));
  return {
    name: entry.name,
    ...(url === undefined ? { command: scrubCommand(command) } : { url: scrubUrl(url) }),
    env: [...Object.keys(fieldsOf(entry.fields.env)), ...listedVariables(host, entry)],
    headers: flagValue(flags, "upstream-bearer") ? ["Authorization", ...headers] : headers,
  };
}
