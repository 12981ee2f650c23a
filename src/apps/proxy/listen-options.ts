import type { Options } from "../../integrations/proxy/options.ts";
import { isLoopback, parseAddress } from "../../mcp/listen/address.ts";
import type { ListenOptions } from "../../mcp/listen/listen.ts";
import { readText } from "../../storage/files/text-file.ts";
import { StrettoError } from "../../util/errors.ts";

const DEFAULT_IDLE_SECONDS = 600;
const DEFAULT_MAX_SESSIONS = 256;
const MAX_TOKEN_FILE_CHARS = 2 ** 20;

/** Throws a `StrettoError` on bad usage. */
export function listenOptions(address: string, flags: Options): ListenOptions {
  const { listenIdle = DEFAULT_IDLE_SECONDS, listenMaxSessions = DEFAULT_MAX_SESSIONS, listenTokenFile } = flags;
  const options = { address: parseAddress(address), idleMs: listenIdle * 1000, maxSessions: listenMaxSessions };
  if (listenTokenFile !== undefined || isLoopback(options.address.host)) return options;
  throw new StrettoError(
    `cannot listen on ${address} without a token: other machines could call every tool`,
    "Add --listen-token-file FILE, or listen on 127.0.0.1.",
  );
}

export async function readToken(path: string): Promise<string> {
  const token = (await readText(path, "the token file", MAX_TOKEN_FILE_CHARS)).trim();
  if (/^[!-~]+$/.test(token)) return token;
  throw new StrettoError(
    `cannot use the token file ${path}: ${token ? "it holds more than one word of ASCII" : "it is empty"}`,
    "Put one long random word in it, such as the output of openssl rand -hex 32.",
  );
}
