// The edits that put the proxy into one entry of a config, and take it out.

import type { Host, RemoteKeys } from "../hosts/host.ts";
import { fieldsOf, textOf } from "../mcp/message.ts";
import type { Document } from "./edit/document.ts";
import type { KeyPath } from "./edit/syntax.ts";
import { type Entry, listOf, textsOf } from "./entry.ts";
import { flagValue, flagValues, type Launch, type LaunchFlag, launchWords, parseFlag } from "./launch.ts";

/** The flags that lead the proxy to an entry's URL. Headers go by variables, so that no secret becomes an argument. */
export function upstreamFlags({ remote }: Host, { fields, urlKey }: Entry): LaunchFlag[] {
  if (!remote || !urlKey) return [];
  const bearer = textOf(fields[remote.bearerVariable ?? ""]);
  const headers = [
    ...headerVariables(Object.keys(textsOf(fields[remote.headers]))),
    ...Object.entries(textsOf(fields[remote.headerVariables ?? ""])),
  ];
  return [
    { name: "upstream", value: String(fields[urlKey]) },
    // Gemini CLI's `httpUrl` is Streamable HTTP whatever the type.
    ...(fields.type === "sse" && urlKey === "url" ? [{ name: "upstream-sse" }] : []),
    ...headers.map(([header, variable]) => ({ name: "upstream-header", value: `${header}=${variable}` })),
    ...(bearer ? [{ name: "upstream-bearer", value: bearer }] : []),
  ];
}

/** Makes an entry start `launch`, whether it has a command, a URL or the proxy already. */
export function writeLaunch(host: Host, document: Document, entry: Entry, launch: Launch): Document {
  const command = [...entry.path, "command"];
  const args = [...entry.path, "args"];
  const [program = "", ...words] = launchWords(launch);
  const spell = (word: string) => document.spell(word);
  if (host.remote && entry.urlKey) {
    const edited = dropRemoteKeys(host, host.remote, document.rename([...entry.path, entry.urlKey], "command"), entry);
    return edited.set(command, program).set(args, words, "command");
  }
  const own = words.slice(0, words.length - launch.command.length).map(spell);
  const split = splitCommand(document, entry);
  const edited = entry.words?.[0] === program ? split : split.set(command, program);
  if (entry.launch) {
    const count = listOf(split.get(args)).length - entry.launch.command.length;
    return edited.replaceFirstItems(args, count, own);
  }
  const withArgs = split.get(args) === undefined ? edited.set(args, [], "command") : edited;
  return withArgs.replaceFirstItems(args, 0, [...own, split.spelling(command)]);
}

/** Where `command` is a whole command line, moves all but its first word to `args`. */
function splitCommand(document: Document, { path, fields, words = [] }: Entry): Document {
  const [program = "", ...moved] = words.slice(0, words.length - listOf(fields.args).length);
  if (program === fields.command) return document;
  const edited = document.set([...path, "command"], program);
  if (fields.args === undefined) return edited.set([...path, "args"], moved, "command");
  return edited.replaceFirstItems(
    [...path, "args"],
    0,
    moved.map((word) => document.spell(word)),
  );
}

export function renameVariables(document: Document, path: KeyPath, names: [from: string, to: string][]): Document {
  return names.reduce((edited, [from, to]) => edited.rename([...path, "env", from], to), document);
}

/** The variables that are set here for reaching a URL, and that the host would use itself but not hand on. */
export function networkVariables(host: Host): string[] {
  const isForNetwork = /^(?:(?:https?|all|no)_proxy|SSL_CERT_(?:FILE|DIR)|NODE_EXTRA_CA_CERTS)$/i;
  return Object.keys(process.env).filter((name) => isForNetwork.test(name) && !host.passes(name));
}

/** Has the host hand these variables of its own on to the entry's process, where it would not by itself. */
export function forwardVariables(host: Host, document: Document, path: KeyPath, names: string[]): Document {
  const { forwarding } = host;
  return names.reduce((edited, name) => {
    if (!forwarding || host.passes(name) || edited.get([...path, "env", name]) !== undefined) return edited;
    if ("reference" in forwarding) return edited.set([...path, "env", name], forwarding.reference(name));
    const list = [...path, forwarding.listKey];
    if (edited.get(list) === undefined) return edited.set(list, [name], "args");
    return listOf(edited.get(list)).includes(name) ? edited : edited.replaceFirstItems(list, 0, [edited.spell(name)]);
  }, document);
}

/** Takes the proxy out of an entry, going by what the entry now says. Undefined when the host has no way to say it. */
export function removeLaunch(host: Host, document: Document, entry: Entry, launch: Launch): Document | undefined {
  const command = [...entry.path, "command"];
  const args = [...entry.path, "args"];
  if (launch.command.length === 0) return host.remote && restoreUrl(host, host.remote, document, entry, launch.flags);
  const split = splitCommand(document, entry);
  const spellings = split.itemSpellings(args);
  const count = spellings.length - launch.command.length + 1;
  const edited = split.respell(command, spellings[count - 1] ?? "");
  return count === spellings.length ? edited.remove(args) : edited.replaceFirstItems(args, count, []);
}

/** The variable that carries each header to the proxy. */
export function headerVariables(headers: string[]): [header: string, variable: string][] {
  const taken = new Set<string>();
  return headers.map((header) => {
    let variable = `STRETTO_HEADER_${header.toUpperCase().replace(/\W/g, "_")}`;
    while (taken.has(variable)) variable += "_";
    taken.add(variable);
    return [header, variable];
  });
}

function dropRemoteKeys(host: Host, remote: RemoteKeys, document: Document, { path, fields }: Entry): Document {
  const moves = headerVariables(Object.keys(textsOf(fields[remote.headers])));
  let edited = moveMembers(document, path, remote.headers, "env", moves);
  if (fields.type !== undefined) edited = edited.set([...path, "type"], "stdio");
  for (const key of [...remote.url, remote.headerVariables, remote.bearerVariable]) {
    if (key) edited = edited.remove([...path, key]);
  }
  const variables = [
    ...Object.values(textsOf(fields[remote.headerVariables ?? ""])),
    ...listOf([fields[remote.bearerVariable ?? ""]]),
    ...networkVariables(host),
  ];
  return forwardVariables(host, edited, path, variables);
}

function restoreUrl(host: Host, remote: RemoteKeys, document: Document, entry: Entry, flags: LaunchFlag[]): Document {
  const { path, fields } = entry;
  const { forwarding } = host;
  const url = flagValue(flags, "upstream") ?? "";
  const headers = flagValues(flags, "upstream-header").map(parseFlag);
  const inEnv = ({ value = "" }: LaunchFlag) => Object.hasOwn(fieldsOf(fields.env), value);
  const isSse = flags.some(({ name }) => name === "upstream-sse");
  const namesType = host.namesType || isSse || fields.type !== undefined;
  // A host that has a second key for URLs takes it with any `type`.
  const urlKey = (namesType ? remote.url[1] : undefined) ?? remote.url[0];
  let edited = document
    .remove([...path, "args"])
    .set([...path, "command"], url)
    .rename([...path, "command"], urlKey);
  // 0.1.0 wrote no flag for the type, and left only the URL to tell it.
  const looksSse = flagValue(flags, "policy") === undefined && /\/sse\/?$/.test(url);
  if (namesType) edited = edited.set([...path, "type"], isSse || looksSse ? "sse" : "http");
  const moves = headers.filter(inEnv).map(({ name, value = "" }): [string, string] => [value, name]);
  edited = moveMembers(edited, path, "env", remote.headers, moves);
  const bearer = flagValue(flags, "upstream-bearer");
  const byVariable = headers.filter((header) => !inEnv(header));
  if (forwarding && "reference" in forwarding) {
    const setHeader = (name: string, value: string) => edited.set([...path, remote.headers, name], value);
    for (const { name, value = "" } of byVariable) edited = setHeader(name, forwarding.reference(value));
    return bearer ? setHeader("Authorization", `Bearer ${forwarding.reference(bearer)}`) : edited;
  }
  // A host that lists its variables refuses an environment on an entry with a URL.
  edited = edited.remove([...path, "env"]).remove([...path, forwarding?.listKey ?? ""]);
  for (const { name, value = "" } of byVariable)
    edited = edited.set([...path, remote.headerVariables ?? "", name], value);
  return bearer ? edited.set([...path, remote.bearerVariable ?? ""], bearer) : edited;
}

/** Moves members between two tables of an entry, under new keys. Where it can it only renames, so comments stay. */
function moveMembers(document: Document, path: KeyPath, from: string, to: string, keys: [string, string][]): Document {
  const source = fieldsOf(document.get([...path, from]));
  const movesAll = keys.length === Object.keys(source).length;
  if (movesAll && document.get([...path, to]) === undefined) {
    const renamed = keys.reduce((edited, [key, newKey]) => edited.rename([...path, from, key], newKey), document);
    return renamed.rename([...path, from], to);
  }
  const moved = keys.reduce(
    (edited, [key, newKey]) => edited.set([...path, to, newKey], String(source[key])).remove([...path, from, key]),
    document,
  );
  return movesAll ? moved.remove([...path, from]) : moved;
}
