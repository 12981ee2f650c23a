import type { DataLayout } from "../storage/files/home.ts";
import { type RegisteredServer, readRegistry } from "../storage/formats/registry.ts";
import { StrettoError } from "../util/errors.ts";
import { type Config, type ConfigChoice, findConfigs, readConfig } from "./configs.ts";
import { type Entry, entriesOf } from "./entry.ts";

export interface ConfiguredServer extends Config {
  entry: Entry;
}

export interface Inventory {
  /** Every entry of every config, wrapped or not. */
  configured: ConfiguredServer[];
  registered: RegisteredServer[];
  /** What could not be read, each with its remedy. */
  problems: string[];
}

export function serversOf({ host, file }: Config): ConfiguredServer[] {
  return entriesOf(host, file.document).map((entry) => ({ host, file, entry }));
}

/** The servers of all the configs that we can find. A file that cannot be read does not hide the others. */
export async function takeInventory(choice: ConfigChoice, layout: DataLayout): Promise<Inventory> {
  const problems: string[] = [];
  const noteProblem = (error: unknown) => {
    if (!(error instanceof StrettoError)) throw error;
    problems.push(error.message);
    return undefined;
  };
  const registered = (await readRegistry(layout).catch(noteProblem)) ?? [];
  const configured: ConfiguredServer[] = [];
  for (const place of await findConfigs(choice, registered)) {
    const config = await readConfig(place).catch(noteProblem);
    if (config) configured.push(...serversOf(config));
  }
  return { configured, registered, problems };
}
