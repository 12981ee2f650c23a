import { existsSync } from "node:fs";
import { causeOf, StrettoError } from "../../base/errors.ts";
import { readVoucher, type Tool } from "../../episode/tool.ts";
import { surroundingsOf } from "../../hosts/configs.ts";
import { startOf } from "../../hosts/doctor/start.ts";
import { textsOf } from "../../hosts/entry.ts";
import { type Inspection, inspectServer, type ServerAddress } from "../../hosts/inspect.ts";
import type { ConfiguredServer } from "../../hosts/inventory.ts";
import { launchWords, ownProgram } from "../../hosts/launch.ts";
import { headerVariables } from "../../hosts/wrap/edits.ts";
import { REDACTED } from "../../privacy/credentials.ts";
import { readFlowFile } from "../../store/flow-file.ts";
import { findFlow } from "../flows/flow-files.ts";
import { Refusal } from "../http/refusal.ts";
import type { Services } from "../services.ts";
import { type KnownServer, launchOf } from "./catalog.ts";
import { headerFlags, unknownStart } from "./host-config.ts";
import type { Connection, Server, ToolRow } from "./types.ts";

/** Starts or reaches a server, as its host would if it has one, and lists its tools. Nothing is recorded. */
export async function testConnection(
  services: Services,
  { server, entries: [entry] }: KnownServer,
): Promise<Connection> {
  const { revision, tools } = await (entry ? inspectConfigured(entry) : inspectServer(asRegistered(server)));
  return { revision, tools: await toolRows(services, server, tools) };
}

export async function toolRows({ layout }: Services, { flow, candidate }: Server, tools: Tool[]): Promise<ToolRow[]> {
  const reads = await findFlow(layout, flow ?? candidate ?? "")
    .then(async (path) => Object.keys((await readFlowFile(path)).tools))
    .catch((): string[] => []);
  return tools.map((tool) => ({
    name: tool.name,
    description: tool.description,
    readBy: readVoucher(tool, reads.includes(tool.name)),
    isMarked: readVoucher(tool, true) !== "user",
  }));
}

function asRegistered({ name, command, url, headers }: Server): ServerAddress {
  if ([url, ...(command ?? [])].some((word) => word?.includes(REDACTED))) {
    const problem = `a part of how ${name} is started looked like a secret, and was not stored`;
    throw new Refusal(409, problem, "Pass it in a variable, or test again once a host's config has the server.");
  }
  if (command) return { command };
  if (url) return { upstream: url, headers: headerFlags(headers) };
  throw unknownStart(name);
}

async function inspectConfigured(server: ConfiguredServer): Promise<Inspection> {
  const { host, entry, file } = server;
  const expand = (text: string) => host.expand?.(text, surroundingsOf(server, entry.project)) ?? text;
  const { launch, env, cwd, unfilled } = startOf(server, launchOf(server));
  if (!existsSync(cwd)) throw new StrettoError(`its folder ${cwd} is gone`, `Mend the entry in ${file.path}.`);
  // With only these flags, the proxy writes nothing.
  const flags = launch.flags.flatMap(({ name, value }) =>
    name.startsWith("upstream") ? { name, value: value && expand(value) } : [],
  );
  // An entry that is not wrapped still holds its headers' values itself.
  const headers = textsOf(entry.fields[host.remote?.headers ?? ""]);
  const values = headerVariables(Object.keys(headers)).map(([name, variable]) => [
    variable,
    expand(headers[name] ?? ""),
  ]);
  const words = entry.launch ? launch.command : launch.command.map(expand);
  const command = launchWords({ program: ownProgram("stretto-proxy"), flags, command: words });
  return inspectServer({ command, env: { ...env, ...Object.fromEntries(values) }, cwd }).catch((error) => {
    if (!unfilled) throw error;
    throw new StrettoError(`${unfilled} has no value here, so it may still work in ${host.title}: ${causeOf(error)}`);
  });
}
