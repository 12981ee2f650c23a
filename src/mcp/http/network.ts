// How a request reaches the server: directly or through the user's HTTP proxy.
import http, { type ClientRequest, type RequestOptions } from "node:http";
import { isIP, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { causeOf } from "../../util/errors.ts";
import { trustedCertificates } from "./certificates.ts";
import { addressOf, proxyFor } from "./proxy-variables.ts";

/** Shorter than servers keep an idle connection, since a call sent into one that is closing may not be sent again. */
const IDLE_SOCKET_MS = 4000;
export const CONNECT_TIMEOUT_MS = 30_000;
const POOL = { keepAlive: true, timeout: IDLE_SOCKET_MS, noDelay: true };

/** Starts a request to the origin that it was made for. */
export type Route = (method: string, path: string, headers: Record<string, string>) => ClientRequest;

// TLS is loaded only for the URLs that need it, since it adds to every start.
const https = () => process.getBuiltinModule("node:https");
const tls = () => process.getBuiltinModule("node:tls");

export function routeTo(url: URL, env: NodeJS.ProcessEnv): Route {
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
      return request({ agent, host, port, method, path: url.origin + path, headers: all });
    };
  }
  if (proxy) {
    const path = `${url.hostname}:${port}`;
    const connect = {
      ...addressOf(proxy),
      secureContext,
      method: "CONNECT",
      path,
      headers: { ...proxyHeaders, host: path },
    };
    const servername = isIP(addressOf(proxy).host) ? "" : proxy.hostname;
    const createConnection = (options: RequestOptions, done: (error: Error | null, socket?: Duplex) => void) => {
      tunnel(client(proxy).request({ ...connect, servername, agent: false })).then(
        (socket) =>
          done(null, tls().connect({ socket, secureContext, host, servername: isIP(host) ? undefined : host })),
        (error) => done(new Error(`the proxy at ${proxy.host} gave no way to ${options.host}: ${causeOf(error)}`)),
      );
    };
    Object.assign(agent, { createConnection });
  }
  return (method, path, headers) => request({ agent, host, port, method, path, headers });
}

function tunnel(connect: ClientRequest): Promise<Socket> {
  return new Promise((resolve, reject) => {
    connect.setTimeout(CONNECT_TIMEOUT_MS, () => connect.destroy(new Error("it did not answer")));
    connect.on("error", reject).on("connect", ({ statusCode }, socket) => {
      if (statusCode === 200) return resolve(socket.setTimeout(0));
      socket.destroy();
      reject(new Error(`it answered HTTP ${statusCode}`));
    });
    connect.end();
  });
}

/** The `Authorization` value for a URL's user name and password. */
export function basicCredential({ username, password }: URL): string {
  const bytes = `${username}:${password}`.replace(/%([\da-f]{2})/gi, (_, hex) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  return `Basic ${Buffer.from(bytes, "latin1").toString("base64")}`;
}
