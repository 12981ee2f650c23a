// Which entries of which configs a command is about.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { type Config, type ConfigChoice, findConfigs, readConfig, usualPlaces } from "../../host-config/configs.ts";
import { type Entry, entriesOf } from "../../host-config/entry.ts";
import { HOSTS } from "../../hosts/known.ts";
import { type DataLayout, expandPath } from "../../storage/files/home.ts";
import { readFlowFile } from "../../storage/formats/flow-file.ts";
import type { RegisteredServer } from "../../storage/formats/registry.ts";
import { StrettoError } from "../../util/errors.ts";
import { asksForChange, type ModeChange } from "./mode.ts";

export interface Selection extends ConfigChoice {
  /** None means all. */
  servers: string[];
}

export interface Chosen extends Config {
  entries: Entry[];
}

/** The selected entries of each config. */
export async function choose(selection: Selection, known: RegisteredServer[]): Promise<Chosen[]> {
  const places = await findConfigs(selection, known);
  if (places.length === 0) {
    const hosts = selection.host ? [HOSTS[selection.host]] : Object.values(HOSTS);
    const looked = hosts.flatMap(usualPlaces).map((path) => `\n  ${path}`);
    throw new StrettoError(
      "found no host's config",
      `Name one with --config FILE. None of these exists:${looked.join("")}`,
    );
  }
  const configs = await Promise.all(places.map(readConfig)).catch((error) => {
    if (places.length === 1 || !(error instanceof StrettoError)) throw error;
    throw new StrettoError(`${error.message} To go on without it, pick another config with --host or --config.`);
  });
  const all = configs.map((config) => ({ ...config, entries: entriesOf(config.host, config.file.document) }));
  const names = [...new Set(all.flatMap(({ entries }) => entries.map((entry) => entry.name)))];
  const missing = selection.servers.find((name) => !names.includes(name));
  if (missing !== undefined || names.length === 0) {
    const what = missing === undefined ? "no MCP server" : `no server named ${missing}`;
    const next =
      names.length > 0 ? `Choose from: ${names.join(", ")}.` : "`stretto init` prints an entry for a new one.";
    throw new StrettoError(`found ${what} in ${places.map((place) => place.path).join(", ")}`, next);
  }
  return selection.servers.length === 0 ? all : only(all, (entry) => selection.servers.includes(entry.name));
}

/** A flow is for one server, and a change of mode is for the hosts where that server is wrapped already. */
export async function narrow(
  chosen: Chosen[],
  { servers }: Selection,
  change: ModeChange,
  layout: DataLayout,
): Promise<Chosen[]> {
  if (!asksForChange(change)) return chosen;
  const entries = chosen.flatMap((config) => config.entries);
  const { flow } = change;
  const domain = typeof flow === "string" ? (await readFlowFile(expandPath(flow))).domain : undefined;
  const hasThisFlow = ({ name }: Entry) =>
    name === domain ||
    [layout.candidate(name), layout.flow(name)].some((path) =>
      typeof flow === "string" ? basename(path) === basename(flow) : flow && existsSync(path),
    );
  const byFlow = servers.length === 0 && entries.some(hasThisFlow);
  const isWrappedElsewhere = (entry: Entry) => entries.some((other) => other.name === entry.name && other.launch);
  return only(
    chosen,
    (entry) => (!byFlow || hasThisFlow(entry)) && Boolean(entry.launch || !isWrappedElsewhere(entry)),
  );
}

function only(chosen: Chosen[], wanted: (entry: Entry) => boolean): Chosen[] {
  return chosen.map((config) => ({ ...config, entries: config.entries.filter(wanted) }));
}
