// Finding the hosts' config files.
import { existsSync, realpathSync } from "node:fs";
import { basename, resolve, sep } from "node:path";
import type { Host, HostId, Surroundings } from "../hosts/host.ts";
import { findHost, HOSTS } from "../hosts/known.ts";
import { expandPath } from "../storage/files/home.ts";
import type { RegisteredServer } from "../storage/formats/registry.ts";
import { StrettoError } from "../util/errors.ts";
import { readSettings, type SettingsFile } from "./edit/file.ts";

interface ConfigPlace {
  host: Host;
  path: string;
}

export interface Config {
  host: Host;
  file: SettingsFile;
}

export interface ConfigChoice {
  host?: HostId;
  config?: string;
}

/** Where a host's configs would be, the project's first. */
export function usualPlaces(host: Host): string[] {
  // In the home folder, the two may be one file.
  return [...new Set([...(host.projectConfig ? [resolve(host.projectConfig)] : []), host.userConfig()])];
}

/** The file that was chosen, or else those that exist in the usual places and those where `known` are wrapped. */
export async function findConfigs(choice: ConfigChoice, known: RegisteredServer[]): Promise<ConfigPlace[]> {
  const hosts = Object.values(HOSTS);
  const usual = hosts.flatMap((host) => usualPlaces(host).map((path) => ({ host, path })));
  const wrappedIn = known.flatMap((server) => server.configs);
  const registered = hosts.flatMap((host) =>
    wrappedIn.flatMap((it) => (it.host === host.id ? { host, path: it.file } : [])),
  );
  const places = [...usual, ...registered].filter(({ path }) => existsSync(path));
  if (choice.config === undefined) {
    const chosen = places.filter(({ host }) => choice.host === undefined || host.id === choice.host);
    return chosen.filter((place) => chosen.find((other) => isSameFile(other.path, place.path)) === place);
  }
  const path = expandPath(choice.config);
  if (!existsSync(path)) throw new StrettoError(`cannot read ${path}: no such file or folder`, "Check the path.");
  const host = findHost(choice.host) ?? places.find((place) => isSameFile(place.path, path))?.host;
  return [{ host: host ?? (await guessHost(path)), path }];
}

export async function readConfig({ host, path }: ConfigPlace): Promise<Config> {
  return { host, file: await readSettings(path, host.syntax) };
}

/** What the placeholders in a config stand for, as far as we can tell from here. */
export function surroundingsOf({ host, file }: Config, project?: string): Surroundings {
  const ending = sep + host.projectConfig;
  const inProject = file.path !== host.userConfig() && file.path.endsWith(ending);
  return { env: process.env, project: project ?? (inProject ? file.path.slice(0, -ending.length) : process.cwd()) };
}

function isSameFile(a: string, b: string): boolean {
  return realpathSync(a) === realpathSync(b);
}

async function guessHost(path: string): Promise<Host> {
  if (path.endsWith(".toml")) return HOSTS.codex;
  const hosts = Object.values(HOSTS);
  const byPlace = hosts.find((host) => host.projectConfig && path.endsWith(sep + host.projectConfig));
  const byName = hosts.filter((host) => basename(host.userConfig()) === basename(path));
  if (byPlace) return byPlace;
  const { document } = await readSettings(path, "jsonc");
  const fits = (host: Host) => document.get([host.serversKey]) !== undefined;
  return byName.find(fits) ?? hosts.find(fits) ?? HOSTS["claude-code"];
}
