import { listeningProxy, PLAIN_COMMAND } from "./harness.ts";
import { ERAS, type Host, HttpHost, StdioHost } from "./hosts.ts";
import { startUpstream } from "./upstream-server.ts";

export interface Pairing {
  host: "stdio" | "HTTP";
  server: "stdio" | "HTTP";
}

export const PAIRINGS: Pairing[] = [
  { host: "stdio", server: "stdio" },
  { host: "stdio", server: "HTTP" },
  { host: "HTTP", server: "stdio" },
  { host: "HTTP", server: "HTTP" },
];

export const PAIRINGS_IN_BOTH_ERAS = PAIRINGS.flatMap((pairing) => ERAS.map((revision) => ({ ...pairing, revision })));

/** A plain host, connected through the proxy to a plain server. */
export async function connect(pairing: Pairing & { revision: string }, flags: string[] = []): Promise<Host> {
  const args = [...flags, ...(pairing.server === "HTTP" ? ["--upstream", (await startUpstream()).url] : PLAIN_COMMAND)];
  if (pairing.host === "stdio") return new StdioHost(args, pairing.revision).open();
  return new HttpHost((await listeningProxy(args)).url, pairing.revision).open();
}
