// Where a server stands in its host: under which name, in which project.
import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import type { Host, RuleSource } from "../hosts/host.ts";
import { at, keysOf, stringsOf } from "../hosts/rules.ts";
import { RuleFiles } from "./files.ts";

export interface Place extends Pick<RuleSource, "env" | "args" | "folders" | "configs"> {
  /** The names that the server may have. Undefined stands for one that we do not know. */
  servers: (string | undefined)[];
}

/** What a running proxy knows of itself. */
export interface ProxyIdentity {
  /** Its own arguments. */
  argv: string[];
  name: string | undefined;
  /** The registry of wrapped servers in its data directory. */
  registry: string;
}

/** The place of the proxy that this process is. None of it changes while the host runs. */
export function placeOfProxy(host: Host, { argv, name, registry }: ProxyIdentity): Place {
  const { env } = process;
  // Only Linux shows these. An entry may start its server in another folder than the host's.
  const args = attempt(() => readFileSync(`/proc/${process.ppid}/cmdline`, "utf8").split("\0"));
  const opened = [
    attempt(() => readlinkSync(`/proc/${process.ppid}/cwd`)),
    host.projectVariable && env[host.projectVariable],
  ];
  const folders = [
    ...new Set([...opened, attempt(process.cwd)].flatMap((folder) => (folder ? foldersUpFrom(folder) : []))),
  ];

  const { projectConfig = "" } = host;
  const wrapped = attempt(() => wrappedIn(registry, host, name)) ?? [];
  const usual = [host.userConfig(), ...(projectConfig ? folders.map((folder) => join(folder, projectConfig)) : [])];
  const namesIn = (files: string[]) => files.flatMap((file) => attempt(() => entriesStarting(host, file, argv)) ?? []);
  const found = namesIn(usual);
  // Another project's config says nothing of this one, unless our entry is nowhere else.
  const configs = wrapped.filter(
    (file) => !usual.includes(file) && !(found.length > 0 && file.endsWith(sep + projectConfig)),
  );
  const names = [...found, ...namesIn(configs)];
  return { env, args, folders, configs, servers: [...new Set(names.length > 0 ? names : [name, undefined])] };
}

/** A folder, those above it in its repository, and the main checkout of a worktree. */
export function foldersUpFrom(start: string): string[] {
  const folders: string[] = [];
  for (let folder = resolve(start); !folders.includes(folder); folder = dirname(folder)) {
    folders.push(folder);
    const git = join(folder, ".git");
    if (!existsSync(git)) continue;
    const main = attempt(() => /^gitdir: (.*)[/\\]\.git[/\\]worktrees[/\\]/.exec(readFileSync(git, "utf8"))?.[1]);
    return main ? [...folders, resolve(folder, main)] : folders;
  }
  return folders.slice(0, 1);
}

/** The names of a config's entries that give the proxy these arguments. A user may have renamed one since `wrap`. */
function entriesStarting(host: Host, file: string, argv: string[]): string[] {
  const settings = new RuleFiles().read([file], host.syntax)[0]?.settings;
  const projects = at(settings, host.projectsKey);
  return [settings, ...keysOf(projects).map((project) => at(projects, project))].flatMap((scope) =>
    keysOf(at(scope, host.serversKey)).filter((name) => {
      const written = stringsOf(at(scope, host.serversKey, name, "args")).slice(-argv.length);
      const isSame = (word: string, index: number) => word === argv[index] || word.includes("$");
      return written.length === argv.length && written.every(isSame);
    }),
  );
}

/** The host's files in which `wrap` has put a server of this name. */
function wrappedIn(registry: string, host: Host, name: string | undefined): string[] {
  const servers = [at(new RuleFiles().read([registry], "json")[0]?.settings, "servers")].flat();
  const configs = [
    at(
      servers.find((server) => at(server, "name") === name),
      "configs",
    ),
  ].flat();
  return configs.flatMap((config) => (at(config, "host") === host.id ? stringsOf(at(config, "file")) : []));
}

function attempt<Value>(get: () => Value): Value | undefined {
  try {
    return get();
  } catch {
    return undefined;
  }
}
