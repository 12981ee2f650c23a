// Starting a wrapped server as its host would.

import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { parseEnv } from "node:util";
import { surroundingsOf } from "../../host-config/configs.ts";
import { listedVariables, textsOf } from "../../host-config/entry.ts";
import type { ConfiguredServer } from "../../host-config/inventory.ts";
import { type Launch, parseLaunch } from "../../host-config/launch.ts";
import type { Environment } from "../../hosts/host.ts";
import { textOf } from "../../mcp/message.ts";
import { decodeText } from "../../storage/files/encoding.ts";

export interface Start {
  launch: Launch;
  env: Environment;
  cwd: string;
  /** A placeholder that only the host can fill in. */
  unfilled?: string;
}

export function startOf(server: ConfiguredServer, launch: Launch): Start {
  const { host, entry } = server;
  const surroundings = surroundingsOf(server, entry.project);
  const expand = (text: string) => host.expand?.(text, surroundings) ?? text;
  const pathAt = (key: string) => resolve(surroundings.project, expand(textOf(entry.fields[key]) ?? ""));
  const listed = listedVariables(host, entry);
  const inherited = Object.entries(process.env).filter(([name]) => host.passes(name) || listed.includes(name));
  const hasEnvFile = entry.fields.envFile !== undefined && existsSync(pathAt("envFile"));
  const own = Object.entries(textsOf(entry.fields.env)).map(([name, value]) => [name, expand(value)]);
  const words = (entry.words ?? []).map(expand);
  return {
    launch: parseLaunch(words) ?? launch,
    env: {
      ...Object.fromEntries(inherited),
      ...(hasEnvFile && parseEnv(decodeText(readFileSync(pathAt("envFile"))))),
      ...Object.fromEntries(own),
    },
    cwd: pathAt("cwd"),
    unfilled: host.expand && /\$\{[^}]*\}/.exec([...words, ...own.flat()].join(" "))?.[0],
  };
}
