import { resolve } from "node:path";
import { type ConfigChoice, surroundingsOf } from "../../../host-config/configs.ts";
import { type ConfiguredServer, takeInventory } from "../../../host-config/inventory.ts";
import { flagValue } from "../../../host-config/launch.ts";
import type { DataLayout } from "../../../storage/files/home.ts";
import { resolved } from "../../../storage/files/links.ts";
import { fixedPath, flowIdOf } from "./flow-files.ts";

/** Gives, for a flow's id, the servers that are started with it. Where no config has one, the registry tells. */
export async function flowUsers(configs: ConfigChoice, layout: DataLayout): Promise<(id: string) => string[]> {
  const { configured, registered } = await takeInventory(configs, layout);
  const uses = [
    ...configured.map((server) => ({ name: server.entry.name, flow: flowOf(server) })),
    ...registered.filter(({ name }) => !configured.some(({ entry }) => entry.name === name)),
  ];
  const real = { ...layout, flowsRoot: await resolved(layout.flowsRoot) };
  const ids = await Promise.all(
    uses.map(async ({ flow }) => flow && flowIdOf(real, await resolved(fixedPath(flow) ?? flow))),
  );
  return (id) => [...new Set(uses.flatMap(({ name }, at) => (ids[at] === id ? name : [])))];
}

function flowOf(server: ConfiguredServer): string | undefined {
  const { host, entry } = server;
  const spelled = entry.launch && flagValue(entry.launch.flags, "flow");
  if (!spelled) return undefined;
  const surroundings = surroundingsOf(server, entry.project);
  const flow = host.expand?.(spelled, surroundings) ?? spelled;
  return fixedPath(flow) ?? resolve(surroundings.project, flow);
}
