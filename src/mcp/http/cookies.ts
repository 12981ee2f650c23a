import type { CookieJar } from "tough-cookie";

/** A server that sets more than fits in a request's header gets a fresh start. */
const MAX_COOKIE_BYTES = 16 * 1024;

/** The cookies of one host's connection, such as the one by which a load balancer keeps a session on its node. */
export class Cookies {
  #jar: Promise<CookieJar> | undefined;

  /** The value for a request's `Cookie` header. */
  async for(url: URL): Promise<string | undefined> {
    const cookies = (await this.#jar)?.getCookieStringSync(url.href);
    if (!cookies || cookies.length <= MAX_COOKIE_BYTES) return cookies;
    this.#jar = undefined;
    return undefined;
  }

  async keep(url: URL, setCookies: string[]): Promise<void> {
    // Most servers set none, and the library would add to every start.
    this.#jar ??= import("tough-cookie").then(({ CookieJar }) => new CookieJar(undefined, { looseMode: true }));
    const jar = await this.#jar;
    for (const cookie of setCookies) jar.setCookieSync(cookie, url.href, { ignoreError: true });
  }
}
