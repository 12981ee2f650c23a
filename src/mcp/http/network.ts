// How a request reaches the server: directly or through the user's HTTP proxy.
import http, { type ClientRequest } from "node:http";
import { isIP } from "node:net";
import type { Duplex } from "node:stream";
import { entryOf } from "../../util/collections.ts";
import { causeOf } from "../../util/errors.ts";
import { trustedCertificates } from "./certificates.ts";
import { addressOf, proxyFor } from "./proxy-variables.ts";

/** Shorter than servers keep an idle connection, since a call sent into one that is closing may not be sent again. */
const IDLE_SOCKET_MS = 4000;
export const CONNECT_TIMEOUT_MS = 30_000;
/** Gateways that sign users in send several large cookies, past the 16 KiB that Node allows. */
const MAX_HEADER_BYTES = 256 * 1024;
const POOL = { keepAlive: true, timeout: IDLE_SOCKET_MS, noDelay: true };

/** Starts a request to the origin that it was made for. */
type Route = (method: string, path: string, headers: Record<string, string>) => ClientRequest;
export type Routes = (url: URL) => Route;

// TLS is loaded only for the URLs that need it, since it adds to every start.
const https = () => process.getBuiltinModule("node:https");
const tls = () => process.getBuiltinModule("node:tls");

/** The route to `first` is made at once, so that a bad variable is reported at start. */
export function routesIn(env: NodeJS.ProcessEnv, first: URL): Routes {
  const routes = new Map([[first.origin, routeTo(first, env)]]);
  return (url) => entryOf(routes, url.origin, () => routeTo(url, env));
}

function routeTo(url: URL, env: NodeJS.ProcessEnv): Route {
  const proxy = proxyFor(url, env);
  const secure = url.protocol === "https:";
  const ca =
    secure || proxy?.protocol === "https:" ? trustedCertificates(env, () => tls().rootCertificates) : undefined;
  // Given `ca`, Node would parse every certificate again for each connection.
  const secureContext = ca && tls().createSecureContext({ ca });
  const client = (to: URL) => (to.protocol === "https:" ? https() : http);
  const hop = secure || !proxy ? url : proxy;
  const { request, Agent } = client(hop);
  const agent = new Agent({ ...POOL, secureContext });
  const { host, port } = addressOf(hop);
  const proxyHeaders: Record<string, string> = proxy?.username ? { "proxy-authorization": basicCredential(proxy) } : {};

  if (proxy && !secure) {
    return (method, path, headers) => {
      const all = { ...headers, ...proxyHeaders, host: url.host };
      return request({
        agent,
        host,
        port,
        method,
        path: url.origin + path,
        headers: all,
        maxHeaderSize: MAX_HEADER_BYTES,
      });
    };
  }
  /** Takes the place of the agent's own TLS connection. */
  const tunnel = (via: URL) => (_: unknown, done: (error: Error | null, socket?: Duplex) => void) => {
    const path = `${url.hostname}:${port}`;
    const hop = { ...addressOf(via), secureContext, servername: serverName(via), agent: false };
    const connect = client(via).request({ ...hop, method: "CONNECT", path, headers: { ...proxyHeaders, host: path } });
    const fail = (cause: string) => done(new Error(`the proxy at ${via.host} gave no way to ${host}: ${cause}`));
    connect.setTimeout(CONNECT_TIMEOUT_MS, () => connect.destroy(new Error("it did not answer")));
    connect.on("error", (error) => fail(causeOf(error)));
    connect.end().on("connect", ({ statusCode }, socket) => {
      socket.setTimeout(0);
      if (statusCode === 200)
        return done(null, tls().connect({ socket, secureContext, host, servername: serverName(url) }));
      socket.destroy();
      fail(`it answered HTTP ${statusCode}`);
    });
  };
  if (proxy) Object.assign(agent, { createConnection: tunnel(proxy) });
  return (method, path, headers) =>
    request({ agent, host, port, method, path, headers, maxHeaderSize: MAX_HEADER_BYTES });
}

/** TLS does not allow an IP address here. */
const serverName = (url: URL) => (isIP(addressOf(url).host) ? "" : url.hostname);

/** The `Authorization` value for a URL's user name and password. */
export function basicCredential({ username, password }: URL): string {
  return `Basic ${btoa(unescape(`${username}:${password}`))}`;
}
