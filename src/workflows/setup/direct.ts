// Reaching a URL as a host does, with the official client and none of the proxy's code.
import type { FetchLike } from "@modelcontextprotocol/client";
import { fieldsOf, textOf } from "../../mcp/message.ts";
import { causeOf } from "../../util/errors.ts";
import { VERSION } from "../../util/version.ts";
import { within } from "../../util/wait.ts";
import type { UrlAddress } from "./inspect.ts";

const TIMEOUT_MS = 10_000;
const GOODBYE_MS = 1000;
/** A guard on `tools/call` answers before the server looks for the tool, so no real one has to run. */
const NO_SUCH_TOOL = "stretto_sign_in_check";

export interface DirectResult {
  /** Whether a client could open a session. */
  works: boolean;
  /** Whether a host would begin OAuth, now or at a later call. Nothing in a config tells. */
  asksToSignIn: boolean;
  /** Why no request got an answer, if none did. */
  unreachable?: string;
}

export async function reachDirectly(address: UrlAddress): Promise<DirectResult> {
  // Loading the SDK takes longer than most commands do.
  const sdk = await import("@modelcontextprotocol/client");
  const over = new AbortController();
  const statuses: number[] = [];
  let failure = `no answer in ${TIMEOUT_MS / 1000} s`;
  let works = false;
  const watched: FetchLike = async (url, init) => {
    const response = await fetch(url, { ...init, signal: over.signal }).catch((error) => {
      if (!over.signal.aborted) failure = causeOf(error.cause ?? error);
      throw error;
    });
    statuses.push(response.status === 403 && response.headers.has("www-authenticate") ? 401 : response.status);
    const next = response.headers.get("location");
    works ||= [307, 308].includes(response.status) && new URL(next ?? "", url).origin !== new URL(url).origin;
    return response;
  };
  const headers = headersOf(address);
  // Many hosts follow a redirect anywhere. We take no header of the user's to another origin, and assume that it works.
  const follows = Object.keys(headers).length === 0;
  const options = {
    fetch: watched,
    requestInit: { headers },
    redirectPolicy: follows ? "follow" : "same-origin",
  } as const;
  const clients: InstanceType<typeof sdk.Client>[] = [];

  async function converse(sse: boolean): Promise<void> {
    const url = new URL(address.upstream);
    const client = new sdk.Client(
      { name: "stretto", version: VERSION },
      { versionNegotiation: { mode: sse ? "legacy" : "auto" } },
    );
    clients.push(client);
    const streamable = sse ? undefined : new sdk.StreamableHTTPClientTransport(url, options);
    await client.connect(streamable ?? new sdk.SSEClientTransport(url, options));
    works = true;
    await client.callTool({ name: NO_SUCH_TOOL, arguments: {} }).catch(() => {});
    if (streamable) await within(GOODBYE_MS, streamable.terminateSession());
  }

  async function checkMetadata(): Promise<void> {
    const { origin, pathname } = new URL(address.upstream);
    for (const path of new Set([pathname.replace(/\/$/, ""), ""])) {
      const response = await fetch(`${origin}/.well-known/oauth-protected-resource${path}`, { signal: over.signal });
      const isJson = response.ok && response.headers.get("content-type")?.includes("json");
      const resource = isJson && textOf(fieldsOf(await response.json()).resource);
      if (resource && sdk.checkResourceAllowed({ requestedResource: address.upstream, configuredResource: resource }))
        statuses.push(401);
    }
  }

  const checks = [
    address.sse ? converse(true) : converse(false).catch(() => converse(true)),
    // The client opens its stream in the background, and may be closed before the answer comes.
    watched(address.upstream, {
      headers: { ...headers, accept: "text/event-stream" },
      redirect: follows ? "follow" : "manual",
    }),
    checkMetadata(),
  ];
  await within(TIMEOUT_MS, Promise.allSettled(checks));
  await Promise.allSettled(clients.map((client) => client.close()));
  over.abort();
  return { works, asksToSignIn: statuses.includes(401), unreachable: statuses.length > 0 ? undefined : failure };
}

/** As hosts do, it leaves out a header whose variable is not set. */
function headersOf({ headers = [], bearer, env = {} }: UrlAddress): Record<string, string> {
  const pairs = headers.map((flag) => flag.split("=")).map(([name, variable = ""]) => [name, env[variable]]);
  if (bearer && env[bearer]) pairs.push(["authorization", `Bearer ${env[bearer]}`]);
  return Object.fromEntries(pairs.filter(([, value]) => value !== undefined));
}
