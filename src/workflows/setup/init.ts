// A new entry for a host's config.
import { existsSync, statSync } from "node:fs";
import { delimiter, dirname, isAbsolute, resolve } from "node:path";
import { SYNTAXES } from "../../host-config/edit/document.ts";
import type { Value } from "../../host-config/edit/syntax.ts";
import { networkVariables } from "../../host-config/entry-edits.ts";
import { takeInventory } from "../../host-config/inventory.ts";
import {
  flagValue,
  type LaunchFlag,
  launchWords,
  parseFlag,
  proxyProgram,
  recordingFlags,
} from "../../host-config/launch.ts";
import type { Host } from "../../hosts/host.ts";
import { modeOfPolicy } from "../../runtime/policy.ts";
import { type DataLayout, expandPath } from "../../storage/files/home.ts";
import { readPolicyFile } from "../../storage/formats/policy-file.ts";
import { StrettoError } from "../../util/errors.ts";
import { shellWord } from "../../util/text.ts";
import { parseUrl } from "./inspect.ts";
import { asksForChange, configure, type ModeChange } from "./mode.ts";
import { holdsCredential } from "./obstacles.ts";
import { followedByOthers } from "./plan.ts";
import { PolicyPlan } from "./policy-plan.ts";

export interface NewServer extends ModeChange {
  name: string;
  /** The server's command, or none with `upstream`. */
  command: string[];
  upstream?: string;
  /** Each as `NAME=ENV_VAR`. */
  upstreamHeaders?: string[];
  /** The variable that holds a bearer token. */
  upstreamBearer?: string;
  /** The variables that the server needs. */
  env?: string[];
}

export interface PrintedConfig {
  text: string;
  /** What the user has to know or do, as sentences. */
  notes: string[];
  /** To be applied before the config is used. */
  policies: PolicyPlan;
}

/** A whole config file in the host's syntax, with one server behind the proxy. */
export async function printConfig(host: Host, server: NewServer, layout: DataLayout): Promise<PrintedConfig> {
  const { name, upstream, upstreamHeaders = [], upstreamBearer } = server;
  if (!name.trim()) throw new StrettoError("the server's name is empty", "Give it one with --domain NAME.");
  if (upstream !== undefined) parseUrl(upstream);
  const notes: string[] = [];
  if (upstream && holdsCredential(upstream)) {
    notes.push("The URL holds a credential, which will show in the list of processes. --upstream-header keeps it out.");
  }
  const command = absoluteCommand(server.command, notes);
  const upstreamFlags: LaunchFlag[] = upstreamHeaders.map((value) => ({ name: "upstream-header", value }));
  if (upstream !== undefined) upstreamFlags.unshift({ name: "upstream", value: upstream });
  if (upstreamBearer !== undefined) upstreamFlags.push({ name: "upstream-bearer", value: upstreamBearer });
  const policyFlag = { name: "policy", value: layout.policy(name) };
  const base = { program: proxyProgram(host), flags: [...recordingFlags(name, layout), policyFlag], command };
  const named = flagValue(server.set ?? [], "policy");
  const file = named ?? layout.policy(name);
  // An entry that was printed before may follow the policy from a config that we cannot see, so it is not reset unasked.
  const before = named || !asksForChange(server) || server.keepServing ? await readPolicyFile(file) : {};
  const policies = new PolicyPlan(layout, followedByOthers((await takeInventory({}, layout)).configured, []));
  // As a change, the URL is checked with the other flags, and the policy is asked whether it needs a key.
  const change = { ...server, set: [...(named ? [] : [policyFlag]), ...upstreamFlags, ...(server.set ?? [])] };
  const configured = await configure(name, base, before, change, layout);
  const { flags, policy, variables } = await policies.place(name, host, configured, named);
  const [program = "", ...args] = launchWords({ ...base, flags });

  const env: Record<string, string> = {};
  if (command.length > 0) env.PATH = searchPath().join(delimiter);
  if (process.env.STRETTO_HOME) env.STRETTO_HOME = layout.home;
  const credentials = [...upstreamHeaders.map(headerVariable), ...(upstreamBearer ? [upstreamBearer] : [])];
  const needed = [
    ...new Set([...(server.env ?? []), ...credentials, ...variables, ...(upstream ? networkVariables(host) : [])]),
  ];
  needed.forEach(checkVariableName);
  const entry: Record<string, Value> = { ...(host.namesType && { type: "stdio" }), command: program, args };
  const { forwarding } = host;
  if (forwarding && "listKey" in forwarding) {
    if (needed.length > 0) entry[forwarding.listKey] = needed;
  } else {
    for (const variable of needed) env[variable] = forwarding?.reference(variable) ?? "";
  }
  if (needed.length > 0) {
    const names = needed.join(", ");
    notes.push(
      forwarding
        ? `Set ${names} in the environment that ${host.title} starts in.`
        : `Fill in ${names} under "env": ${host.title} hands on no variables of its own.`,
    );
  }
  const followed = flagValue(flags, "policy");
  if (followed) {
    const how = `\`stretto wrap ${shellWord(name)}\` changes its mode without a restart`;
    notes.push(`It follows the policy ${followed}, which is set to ${modeOfPolicy(policy)}. ${how}.`);
  }
  if (Object.keys(env).length > 0) entry.env = env;
  return { text: SYNTAXES[host.syntax].print(host.serversKey, name, entry), notes, policies };
}

function headerVariable(header: string): string {
  return parseFlag(header).value ?? "";
}

/** Quotes nothing, since what is not a name may be the secret itself. */
function checkVariableName(name: string): void {
  if (/^[A-Za-z_]\w*$/.test(name)) return;
  throw new StrettoError(
    "--env and --upstream-header take the name of a variable, not its value",
    "Write them as in --env SHOP_KEY or --upstream-header Authorization=SHOP_TOKEN.",
  );
}

/** Our own PATH, for servers such as npx that look for further programs. `npm run` adds folders that do not last. */
function searchPath(): string[] {
  const folders = [...(process.env.PATH ?? "").split(delimiter), dirname(process.execPath)];
  return [...new Set(folders)].filter(
    (folder) => isAbsolute(folder) && !/node_modules/.test(folder) && existsSync(folder),
  );
}

function absoluteCommand([program, ...args]: string[], notes: string[]): string[] {
  if (program === undefined) return [];
  const found = findProgram(program);
  if (!found) notes.push(`${program} was not found here, so the host will have to find it.`);
  const absolute = args.map((arg, index) => {
    const [, flag = "", value = ""] = /^(--[\w-]+=)?(.*)$/s.exec(arg) ?? [];
    if (isAbsolute(value) || !isPath(value, args[index - 1])) return arg;
    notes.push(`Took ${value} as a path from this folder, and made it absolute.`);
    return flag + expandPath(value);
  });
  return [found ?? program, ...absolute];
}

/** A bare word that names a folder may still be a package, a module or a subcommand, as in `npm run build`. */
function isPath(word: string, previous: string | undefined): boolean {
  if (/^(?:\.{1,2}|~)(?:$|[/\\])/.test(word)) return true;
  if (word === "" || !existsSync(word)) return false;
  if (/[./\\]/.test(word)) return true;
  return previous !== undefined && !/^(?:-[my]|--yes|run|exec)$/.test(previous);
}

function findProgram(program: string): string | undefined {
  if (/[/\\]/.test(program)) return expandPath(program);
  const endings = process.platform === "win32" ? [...(process.env.PATHEXT ?? ".EXE;.CMD").split(";"), ""] : [""];
  const folders = [...(process.env.PATH ?? "").split(delimiter).filter(Boolean), dirname(process.execPath)];
  const paths = folders.flatMap((folder) => endings.map((ending) => resolve(folder, program + ending)));
  return paths.find((path) => existsSync(path) && statSync(path).isFile());
}
