// The command line that starts the proxy in a server's place.
import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Host } from "../hosts/host.ts";
import type { DataLayout } from "../storage/files/home.ts";

/** One of the proxy's flags, named without its dashes. */
export interface LaunchFlag {
  name: string;
  value?: string;
}

export interface Launch {
  /** The words that start the proxy itself. */
  program: string[];
  flags: LaunchFlag[];
  /** The server's command. Empty when the flags name a URL. */
  command: string[];
}

const PROXY_PROGRAM = /(?:^|[/\\])stretto-proxy(?:\.js|\.cmd)?$/;

/** How to start one of our programs with no PATH and from any folder. */
export function ownProgram(name: `stretto-${"proxy" | "hook" | "demo-shop"}`): [node: string, script: string] {
  // Homebrew deletes the versioned folder at each upgrade, and keeps a link that always works.
  const node = process.execPath.replace(/\/Cellar\/([^/]+)\/[^/]+\//, "/opt/$1/");
  return [node, fileURLToPath(new URL(name === "stretto-hook" ? `${name}.cjs` : `${name}.js`, import.meta.url))];
}

/** The words with which this host can start the proxy. */
export function proxyProgram(host: Host): string[] {
  const [node, script] = ownProgram("stretto-proxy");
  if (!host.splitsCommand || !/\s/.test(node)) return [node, script];
  return process.platform === "win32" ? ["node", script] : ["/usr/bin/env", node, script];
}

/** False once Node or stretto has moved, as after an upgrade. */
export function canStart({ program }: Launch): boolean {
  return program.every((word) => !isAbsolute(word) || existsSync(word));
}

export function recordingFlags(name: string, layout: DataLayout): LaunchFlag[] {
  return [
    { name: "domain", value: name },
    { name: "server-name", value: name },
    { name: "record", value: layout.logs(name) },
    { name: "context", value: join(layout.context, "{session}.jsonl") },
  ];
}

/** Reads a command line that starts the proxy, whether we wrote it or a person did. */
export function parseLaunch(words: string[]): Launch | undefined {
  const firstFlag = words.findIndex((word) => PROXY_PROGRAM.test(word)) + 1;
  if (firstFlag === 0 || !words[firstFlag]?.startsWith("--")) return undefined;
  const dashes = words.indexOf("--", firstFlag);
  const flags: LaunchFlag[] = [];
  for (const word of words.slice(firstFlag, dashes < 0 ? undefined : dashes)) {
    const last = flags.at(-1);
    if (last && !word.startsWith("--")) last.value = word;
    else flags.push(parseFlag(word));
  }
  return { program: words.slice(0, firstFlag), flags, command: dashes < 0 ? [] : words.slice(dashes + 1) };
}

/** Reads `NAME` or `NAME=VALUE`, with or without dashes in front. */
export function parseFlag(text: string): LaunchFlag {
  const [name = "", ...value] = text.replace(/^--/, "").split("=");
  return value.length > 0 ? { name, value: value.join("=") } : { name };
}

/** The proxy's own arguments. */
export function proxyArguments({ flags, command }: Pick<Launch, "flags" | "command">): string[] {
  const words = flags.flatMap(({ name, value }) => {
    if (value === undefined) return [`--${name}`];
    return value.startsWith("-") ? [`--${name}=${value}`] : [`--${name}`, value];
  });
  return command.length > 0 ? [...words, "--", ...command] : words;
}

export function launchWords(launch: Launch): string[] {
  return [...launch.program, ...proxyArguments(launch)];
}

export function flagValues(flags: LaunchFlag[], name: string): string[] {
  return flags.flatMap((flag) => (flag.name === name ? (flag.value ?? []) : []));
}

export function flagValue(flags: LaunchFlag[], name: string): string | undefined {
  return flagValues(flags, name).at(-1);
}
