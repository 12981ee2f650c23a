// How a request reaches the server: directly or through the user's HTTP proxy, and whose certificates it trusts.
import { readdirSync, readFileSync } from "node:fs";
import http, { type ClientRequest, type RequestOptions } from "node:http";
import { createRequire } from "node:module";
import { BlockList, isIP, type Socket } from "node:net";
import { delimiter, join } from "node:path";
import type { Duplex } from "node:stream";
import { causeOf, errorCode, StrettoError } from "../../base/errors.ts";

/** Shorter than servers keep an idle connection, since a call sent into one that is closing may not be sent again. */
const IDLE_SOCKET_MS = 4000;
export const CONNECT_TIMEOUT_MS = 30_000;
const POOL = { keepAlive: true, timeout: IDLE_SOCKET_MS, noDelay: true };

export type Environment = Record<string, string | undefined>;

/** Starts a request to the origin that it was made for. */
export type Route = (method: string, path: string, headers: Record<string, string>) => ClientRequest;

// TLS is loaded only for the URLs that need it, since it adds to every start.
const load = createRequire(import.meta.url);
const https = (): typeof import("node:https") => load("node:https");
const tls = (): typeof import("node:tls") => load("node:tls");

export function routeTo(url: URL, env: Environment): Route {
  const proxy = proxyFor(url, env);
  const secure = url.protocol === "https:";
  const ca = secure || proxy?.protocol === "https:" ? trustedCertificates(env) : undefined;
  const client = (to: URL) => (to.protocol === "https:" ? https() : http);
  const hop = secure || !proxy ? url : proxy;
  const { request, Agent } = client(hop);
  const agent = new Agent({ ...POOL, ca });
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
    const connect = { ...addressOf(proxy), ca, method: "CONNECT", path, headers: { ...proxyHeaders, host: path } };
    const servername = isIP(addressOf(proxy).host) ? "" : proxy.hostname;
    const createConnection = (options: RequestOptions, done: (error: Error | null, socket?: Duplex) => void) => {
      tunnel(client(proxy).request({ ...connect, servername, agent: false })).then(
        (socket) => done(null, tls().connect({ socket, ca, host, servername: isIP(host) ? undefined : host })),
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

function addressOf(url: URL): { host: string; port: number } {
  return {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port) || (url.protocol === "https:" ? 443 : 80),
  };
}

/** The `Authorization` value for a URL's user name and password. */
export function basicCredential({ username, password }: URL): string {
  const bytes = `${username}:${password}`.replace(/%([\da-f]{2})/gi, (_, hex) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  return `Basic ${Buffer.from(bytes, "latin1").toString("base64")}`;
}

/** The proxy that the environment names for a URL, by the rules that curl follows. */
export function proxyFor(url: URL, env: Environment): URL | undefined {
  const scheme = url.protocol.slice(0, -1);
  const name = [`${scheme}_proxy`, "all_proxy"].flatMap((key) => [key, key.toUpperCase()]).find((key) => env[key]);
  const exempt = (env.no_proxy || env.NO_PROXY || "").toLowerCase().split(/[\s,]+/);
  if (!name || exempt.some((entry) => exempts(entry, addressOf(url)))) return undefined;
  const value = env[name] ?? "";
  const proxy = URL.parse(value.includes("://") ? value : `http://${value}`);
  if (proxy?.protocol === "http:" || proxy?.protocol === "https:") return proxy;
  throw new StrettoError(
    `cannot use the proxy in ${name}: it is not an http:// or https:// URL`,
    `Correct it, or add ${url.hostname} to NO_PROXY.`,
  );
}

function exempts(entry: string, { host, port }: { host: string; port: number }): boolean {
  if (entry === "*" || entry === host) return true;
  const [network = "", bits] = entry.split("/");
  if (bits !== undefined) {
    const version = isIP(network);
    if (!version || version !== isIP(host) || !(Number(bits) >= 0 && Number(bits) <= (version === 4 ? 32 : 128))) {
      return false;
    }
    const range = new BlockList();
    const family = version === 4 ? "ipv4" : "ipv6";
    range.addSubnet(network, Math.trunc(Number(bits)), family);
    return range.check(host, family);
  }
  const [, name, onlyPort] = /^(?:\*?\.)?\[?(.+?)\]?(?::(\d+))?$/.exec(entry) ?? [];
  return name !== undefined && (!onlyPort || Number(onlyPort) === port) && `.${host}`.endsWith(`.${name}`);
}

/** Node's own authorities plus those of `SSL_CERT_FILE` and `SSL_CERT_DIR`, or undefined where neither is set. */
function trustedCertificates(env: Environment): string[] | undefined {
  if (!env.SSL_CERT_FILE && !env.SSL_CERT_DIR) return undefined;
  const folders = env.SSL_CERT_DIR?.split(delimiter) ?? [];
  const inFolders = folders.flatMap((folder) =>
    ifPresent(folder, (at) => readdirSync(at).map((name) => join(at, name))),
  );
  // Giving a list turns off Node's own reading of NODE_EXTRA_CA_CERTS.
  const files = [env.SSL_CERT_FILE, env.NODE_EXTRA_CA_CERTS, ...inFolders];
  return [...tls().rootCertificates, ...files.flatMap((file) => ifPresent(file, (at) => [readFileSync(at, "latin1")]))];
}

/** As in OpenSSL, a path that holds nothing is passed over: these variables are often stale, and set for other programs. */
function ifPresent(path: string | undefined, read: (path: string) => string[]): string[] {
  try {
    return path ? read(path) : [];
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "EISDIR") return [];
    throw new StrettoError(
      `cannot read the certificates in ${path}: ${causeOf(error)}`,
      "Check SSL_CERT_FILE and SSL_CERT_DIR.",
    );
  }
}
