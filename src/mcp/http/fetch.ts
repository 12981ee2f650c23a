import { isLoopback } from "../address.ts";
import { readBody } from "./body.ts";
import { abortedBy, HttpClient } from "./client.ts";
import { networkCause } from "./failure.ts";
import { routesIn } from "./network.ts";

const MAX_BODY_BYTES = 2 ** 20;

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

/** OAuth needs TLS. Only the server's own origin may do without, and loopback if that is where the server is. */
export function checkSecure(url: URL, server: URL): void {
  const isNear = url.origin === server.origin || (isLoopback(url.hostname) && isLoopback(server.hostname));
  if (url.protocol === "https:" || (url.protocol === "http:" && isNear)) return;
  throw new Error(`${url.protocol}//${url.host} is not an https:// address`);
}

/** A `fetch` for the addresses that a server names for OAuth. It goes by the user's proxy and certificate variables. */
export function oauthFetch(server: URL, waitMs: number, env = process.env): Fetch {
  const routes = routesIn(env, server);
  return async (address, init) => {
    const url = new URL(address);
    const signal = AbortSignal.timeout(waitMs);
    try {
      checkSecure(url, server);
      const request = new Request(url, init);
      const isPost = request.method === "POST";
      const response = await new HttpClient(url, {}, routes).request({
        method: isPost ? "POST" : "GET",
        headers: Object.fromEntries(request.headers),
        body: isPost ? Buffer.from(await request.arrayBuffer()) : undefined,
        onStart: abortedBy(signal),
      });
      let size = 0;
      const body = await readBody(response, (bytes) => {
        size += bytes;
        if (size > MAX_BODY_BYTES) throw new Error(`its answer is over ${MAX_BODY_BYTES / 2 ** 20} MiB`);
      }).finally(() => response.destroy());
      return new Response(body.length > 0 ? String(body) : null, { status: response.statusCode });
    } catch (error) {
      const cause = signal.aborted ? `no answer in ${waitMs / 1000} s` : networkCause(error);
      // By this type, callers tell a failure to connect from a server that has no such document.
      throw new TypeError(`cannot reach ${url.host}: ${cause}`);
    }
  };
}
