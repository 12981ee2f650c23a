import { readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { causeOf, errorCode, StrettoError } from "../../util/errors.ts";

/** Node's own authorities plus those of `SSL_CERT_FILE` and `SSL_CERT_DIR`, or undefined where neither is set. */
export function trustedCertificates(env: NodeJS.ProcessEnv, nodesOwn: () => readonly string[]): string[] | undefined {
  if (!env.SSL_CERT_FILE && !env.SSL_CERT_DIR) return undefined;
  const folders = env.SSL_CERT_DIR?.split(delimiter) ?? [];
  const inFolders = folders.flatMap((folder) =>
    ifPresent(folder, (at) => readdirSync(at).map((name) => join(at, name))),
  );
  // Giving a list turns off Node's own reading of NODE_EXTRA_CA_CERTS.
  const files = [env.SSL_CERT_FILE, env.NODE_EXTRA_CA_CERTS, ...inFolders];
  return [...nodesOwn(), ...files.flatMap((file) => ifPresent(file, (at) => [readFileSync(at, "latin1")]))];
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
