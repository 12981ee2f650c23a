import type { ClientRequest, IncomingMessage } from "node:http";
import { pipeline } from "node:stream";
import { VERSION } from "../../util/version.ts";
import type { Side } from "../side.ts";
import type { HttpMessage } from "./body.ts";
import type { Cookies } from "./cookies.ts";
import { basicCredential, CONNECT_TIMEOUT_MS, type Routes } from "./network.ts";

const MAX_REDIRECTS = 20;
const SEE_OTHER = 303;
const REDIRECTS = new Set([301, 302, SEE_OTHER, 307, 308]);
/** A shorter value is a setting such as a region, and hiding it would garble the text around it. */
const MIN_SECRET_CHARS = 6;
const REDACTED = "<redacted>";

export type Headers = Record<string, string>;

export interface Outgoing {
  method: "GET" | "POST" | "DELETE";
  headers: Headers;
  /** Is given each request as it starts. Destroying one also ends its response. */
  onStart(request: ClientRequest): void;
  body?: Buffer;
  /** Defaults to the server's URL. */
  url?: URL;
  /** The host's own headers, used where the user has set none. By default those of its latest request. */
  callerHeaders?: Headers;
  traceHeaders?: Headers;
}

/** The user's sign-in to a server. None of its promises rejects. */
export interface Authorizer {
  /** The access tokens that it has given out of late. */
  readonly tokens: string[];
  /** The access token to send, if the user is signed in. */
  token(mayRenew: boolean): Promise<string | undefined>;
  /** A token to try in place of one that the server has refused. */
  replacement(refused: string | undefined): Promise<string | undefined>;
  /** What the user can do about a 401 or 403 with this `WWW-Authenticate`, if any, as a sentence without its full stop. */
  advice(status: number, challenge: string): Promise<string | undefined>;
  /** Resolves when no renewal is under way. */
  settled(): Promise<unknown>;
}

interface ClientParts {
  cookies?: Cookies;
  login?: Authorizer;
  host?: Pick<Side, "callerHeaders" | "secrets">;
}

/** Sends requests to one server, with the user's credentials, and to no other host or port. */
export class HttpClient {
  readonly url: URL;
  /** Unset where the user has given an `Authorization` header. */
  readonly login: Authorizer | undefined;
  readonly #host: ClientParts["host"];
  readonly #routes: Routes;
  readonly #cookies: Cookies | undefined;
  readonly #credentials: Headers;

  constructor(url: URL, credentials: Headers, routes: Routes, { cookies, login, host }: ClientParts = {}) {
    this.url = url;
    this.#routes = routes;
    this.#cookies = cookies;
    this.#credentials = { ...(url.username && { authorization: basicCredential(url) }), ...credentials };
    this.login = this.#credentials.authorization ? undefined : login;
    this.#host = host;
  }

  /** A host over HTTP must not be told to sign in when it is our own sign-in that has failed. */
  get hidesChallenges(): boolean {
    return this.login !== undefined && this.#host !== undefined;
  }

  /** Resolves when the response's headers have come, however long that takes. */
  async request(first: Outgoing): Promise<HttpMessage> {
    let outgoing = first;
    let url = outgoing.url ?? this.url;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      if (url.origin !== this.url.origin && url.origin !== `https://${this.url.host}`) {
        throw new Error(`it points to another origin, ${url.origin}. If you trust that one, give it to --upstream`);
      }
      const response = await this.#sendSignedIn(url, outgoing, await this.#cookies?.for(url));
      const { location, "set-cookie": setCookies } = response.headers;
      if (setCookies) await this.#cookies?.keep(url, setCookies);
      const next = location && REDIRECTS.has(response.statusCode ?? 0) ? new URL(location, url) : undefined;
      const isSeeOther = response.statusCode === SEE_OTHER;
      // A GET of the endpoint itself would open the server's own stream, and never give this answer.
      if (!next || (isSeeOther && next.href === this.url.href)) return decompressed(response);
      response.destroy();
      url = next;
      // A 303 says that the request was carried out, so sending it again could repeat a write.
      if (isSeeOther) outgoing = { ...outgoing, method: "GET", body: undefined };
    }
    throw new Error(`it redirected more than ${MAX_REDIRECTS} times`);
  }

  /** Servers quote a refused credential in their errors, and errors are logged. */
  withoutSecrets(text: string, hostsSecrets = this.#host?.secrets ?? []): string {
    const given = [...hostsSecrets, ...this.#tokenSpellings()];
    return [...Object.values(this.#credentials), ...given, ...this.url.searchParams.values()]
      .flatMap((value) => [value, value.slice(value.indexOf(" ") + 1)])
      .filter((secret) => secret.length >= MIN_SECRET_CHARS)
      .reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text);
  }

  /** The host does not know the tokens of the user's sign-in, and must not learn them from a server that quotes one. */
  withoutTokens(bytes: Buffer): Buffer {
    const quoted = this.#tokenSpellings().filter((token) => token.length >= MIN_SECRET_CHARS && bytes.includes(token));
    return quoted.reduce((rest, token) => Buffer.from(rest.toString().replaceAll(token, REDACTED)), bytes);
  }

  #tokenSpellings(): string[] {
    const tokens = this.login?.tokens ?? [];
    if (tokens.length === 0) return tokens;
    return [...new Set(tokens.flatMap((token) => [token, token.replaceAll("/", "\\/"), encodeURIComponent(token)]))];
  }

  /** A server has not run a request that it answers with 401, so that one may be sent again with a new token. */
  async #sendSignedIn(url: URL, outgoing: Outgoing, cookie?: string): Promise<IncomingMessage> {
    const { login } = this;
    const callerHeaders = outgoing.callerHeaders ?? this.#host?.callerHeaders;
    if (!login) return this.#send(url, outgoing, callerHeaders, cookie);
    const { authorization: _, ...others } = callerHeaders ?? {};
    const sendWith = (token?: string) =>
      this.#send(url, outgoing, token ? { ...others, authorization: `Bearer ${token}` } : others, cookie);
    // The process ends soon after a DELETE, and would lose the new refresh token.
    const mayRenew = outgoing.method !== "DELETE";
    const token = await login.token(mayRenew);
    const response = await sendWith(token);
    const next = response.statusCode === 401 && mayRenew ? await login.replacement(token) : undefined;
    if (!next) return response;
    response.destroy();
    return sendWith(next);
  }

  #send(url: URL, outgoing: Outgoing, callerHeaders?: Headers, cookie?: string): Promise<IncomingMessage> {
    const { method, headers, traceHeaders, body, onStart } = outgoing;
    const credentials = { ...callerHeaders, ...this.#credentials };
    return new Promise((resolve, reject) => {
      const request = this.#routes(url)(method, url.pathname + url.search, {
        "user-agent": `stretto/${VERSION}`,
        ...traceHeaders,
        ...credentials,
        ...(cookie && { cookie: withOwnCookies(cookie, credentials.cookie) }),
        ...headers,
      });
      onStart(request);
      if (!request.reusedSocket) limitConnecting(request);
      request.on("error", reject).on("response", resolve).end(body);
    });
  }
}

/** Adds the cookies of `--upstream-header Cookie=…`, but for those that the server has set anew. */
function withOwnCookies(kept: string, own = ""): string {
  const isRenewed = (pair: string) => `; ${kept}`.includes(`; ${pair.split("=", 1)[0]}=`);
  return [...own.split(/;\s*/).filter((pair) => pair && !isRenewed(pair)), kept].join("; ");
}

/** No compression is asked for, but some gateways apply it anyway. */
function decompressed(response: IncomingMessage): HttpMessage {
  const { headers, statusCode, statusMessage } = response;
  const encoding = headers["content-encoding"]?.toLowerCase() ?? "";
  if (!["gzip", "x-gzip", "deflate", "br"].includes(encoding)) return response;
  const zlib = process.getBuiltinModule("node:zlib");
  const body = encoding === "br" ? zlib.createBrotliDecompress() : zlib.createUnzip();
  // The reader sees a failure as a body that closes early.
  pipeline(response, body, () => {});
  return Object.assign(body, { headers, statusCode, statusMessage });
}

export const abortedBy = (signal: AbortSignal) => (request: ClientRequest) => {
  const abort = () => request.destroy(signal.reason);
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);
  request.on("close", () => signal.removeEventListener("abort", abort));
};

function limitConnecting(request: ClientRequest): void {
  const giveUp = () => request.destroy(new Error(`no connection after ${CONNECT_TIMEOUT_MS / 1000} s`));
  const timer = setTimeout(giveUp, CONNECT_TIMEOUT_MS);
  const clear = () => clearTimeout(timer);
  request.on("close", clear).on("socket", (socket) => {
    if (request.reusedSocket) clear();
    else socket.once("encrypted" in socket ? "secureConnect" : "connect", clear);
  });
}

export function isSuccess({ statusCode = 0 }: HttpMessage): boolean {
  return statusCode >= 200 && statusCode < 300;
}
