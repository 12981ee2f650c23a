// Why a server cannot be wrapped safely.

import { isCredentialName, scrubCommand, scrubUrl } from "../../core/redact/credentials.ts";
import { type Config, surroundingsOf } from "../../host-config/configs.ts";
import { type Entry, textsOf } from "../../host-config/entry.ts";
import type { RemoteKeys } from "../../hosts/host.ts";
import { fieldsOf } from "../../mcp/message.ts";
import { causeOf } from "../../util/errors.ts";

const PROBE_TIMEOUT_MS = 5000;
const SIGN_IN_ADVICE = "To record it, have the host start `npx mcp-remote URL`, and wrap that";

/** The reason to leave an entry alone, if there is one. A server that the user `named` gets the benefit of a doubt. */
export async function obstacleTo(config: Config, entry: Entry, named: boolean): Promise<string | undefined> {
  const { host } = config;
  const confinement = Object.entries(host.confinements ?? {}).find(([key]) => entry.fields[key]);
  if (confinement) return `${host.title} ${confinement[1]} (${confinement[0]}), where the proxy could not keep logs`;
  if (entry.words) return undefined;
  if (!host.remote || !entry.urlKey) return "it has neither a command with a list of text arguments nor a URL";

  const signInKey = host.remote.signIn.find((key) => isOn(entry.fields[key]));
  if (signInKey) return `${host.title} signs in to it (${signInKey}), by OAuth or a helper. ${SIGN_IN_ADVICE}`;
  const url = String(entry.fields[entry.urlKey]);
  if (holdsCredential(url)) {
    return "its URL holds a credential, which as an argument would show in the list of processes. Move it to a header";
  }
  const expanded = host.expand?.(url, surroundingsOf(config, entry.project)) ?? url;
  if (!/^(?:https?:\/\/|\$)/i.test(expanded)) return "its URL is not an HTTP one";
  if (sendsCredential(host.remote, entry)) return undefined;
  try {
    return (await asksToSignIn(expanded)) ? `it asks its clients to sign in by OAuth. ${SIGN_IN_ADVICE}` : undefined;
  } catch (error) {
    const cause = causeOf(error instanceof Error ? (error.cause ?? error) : error);
    const doubt = `it could not be reached (${cause}) to see whether it signs in by OAuth. If it does not, wrap it by name`;
    return named ? undefined : doubt;
  }
}

/** Whether a URL has a credential in it, or a placeholder that stands for one. */
export function holdsCredential(url: string): boolean {
  const placeholder = /\$\{([^}]*)\}|\$(\w+)/g;
  if ([...url.matchAll(placeholder)].some(([, braced, bare]) => isCredentialName(braced ?? bare ?? ""))) return true;
  const [address = "", query = ""] = url.split(/\?(.*)/s);
  const parameters = query.split("&");
  return scrubUrl(address) !== address || scrubCommand(parameters).some((word, i) => word !== parameters[i]);
}

function isOn(setting: unknown): boolean {
  return Boolean(setting) && fieldsOf(setting).enabled !== false;
}

function sendsCredential(remote: RemoteKeys, { fields }: Entry): boolean {
  const headers = { ...textsOf(fields[remote.headers]), ...textsOf(fields[remote.headerVariables ?? ""]) };
  return Boolean(fields[remote.bearerVariable ?? ""]) || Object.keys(headers).some(isCredentialName);
}

/** Hosts begin OAuth when a server answers 401, with nothing about it in their config. A ping opens no session. */
async function asksToSignIn(url: string): Promise<boolean> {
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }),
    redirect: "manual",
    signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
  });
  await response.body?.cancel();
  return response.status === 401 || response.headers.has("www-authenticate");
}
