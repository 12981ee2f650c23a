import { BlockList, isIP } from "node:net";
import { StrettoError } from "../../util/errors.ts";

/** The proxy that the environment names for a URL, by the rules that curl follows. */
export function proxyFor(url: URL, env: NodeJS.ProcessEnv): URL | undefined {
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

export function addressOf(url: URL): { host: string; port: number } {
  return {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port) || (url.protocol === "https:" ? 443 : 80),
  };
}
