import { StrettoError } from "../../util/errors.ts";
import type { Headers } from "./client.ts";
import { HEADER_NAME } from "./mirror.ts";

const FRAMING_HEADERS = ["content-length", "transfer-encoding", "connection"];

/**
 * The headers of `--upstream-header NAME=ENV_VAR` and `--upstream-bearer ENV_VAR`.
 * No message quotes a flag's value, in case the secret itself was put there.
 */
export function readCredentials(headerFlags: string[], bearer: string | undefined, env: NodeJS.ProcessEnv): Headers {
  const headers: Headers = {};
  for (const flag of headerFlags) {
    const [, name = "", variable = ""] = /^([^=]*)=([A-Za-z_]\w*)$/.exec(flag) ?? [];
    if (!HEADER_NAME.test(name) || FRAMING_HEADERS.includes(name.toLowerCase())) {
      throw new StrettoError(
        "cannot use --upstream-header: it takes NAME=ENV_VAR, a header's name and the name of an environment variable",
        "Put the value in a variable, and write it as in --upstream-header Authorization=MY_TOKEN.",
      );
    }
    headers[name.toLowerCase()] = headerValue(name, variable, env);
  }
  if (bearer !== undefined) headers.authorization = `Bearer ${headerValue("Authorization", bearer, env)}`;
  return headers;
}

function headerValue(header: string, variable: string, env: NodeJS.ProcessEnv): string {
  const value = Object.hasOwn(env, variable) ? env[variable]?.trim() : undefined;
  if (value && /^[\t -~]+$/.test(value)) return value;
  // Only a name in the usual capitals is quoted.
  const holder = /^[A-Z_][A-Z\d_]*$/.test(variable) ? `the variable ${variable}` : "the variable named for it";
  throw new StrettoError(
    `cannot send the header ${header}: ${holder} ${value ? "holds a line break or a non-ASCII character" : "is not set"}`,
    "Set it in the env of this server's entry in the host's configuration.",
  );
}
