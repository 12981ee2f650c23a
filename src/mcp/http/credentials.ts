import { StrettoError } from "../../base/errors.ts";
import type { Headers } from "./client.ts";
import { HEADER_NAME } from "./mirror.ts";

const FRAMING_HEADERS = ["content-length", "transfer-encoding", "connection"];

/** The headers of `--upstream-header NAME=ENV_VAR`. No message quotes a value, in case a secret was put in the flag. */
export function readCredentials(flags: string[], env: Record<string, string | undefined>): Headers {
  const headers: Headers = {};
  for (const flag of flags) {
    const [, name = "", variable = ""] = /^([^=]*)=([A-Za-z_]\w*)$/.exec(flag) ?? [];
    if (!HEADER_NAME.test(name)) {
      throw new StrettoError(
        "cannot use --upstream-header: it takes a header's name and the name of an environment variable",
        "Put the value in a variable, and write it as in --upstream-header Authorization=SHOP_TOKEN.",
      );
    }
    const problem = (cause: string, next: string) => new StrettoError(`cannot send the header ${name}: ${cause}`, next);
    if (FRAMING_HEADERS.includes(name.toLowerCase())) throw problem("HTTP itself sets it", "Leave that flag out.");
    const value = env[variable]?.trim();
    // Only a name in the usual capitals is quoted: anything else may be the secret itself.
    const holder = /^[A-Z_][A-Z\d_]*$/.test(variable) ? `the variable ${variable}` : "the variable named for it";
    if (!value) throw problem(`${holder} is not set`, "Set it in the env of this server's entry in the host's config.");
    if (/[^\t -~]/.test(value)) throw problem(`${holder} holds a line break or a non-ASCII character`, "Set it again.");
    headers[name.toLowerCase()] = value;
  }
  return headers;
}
