import picomatch from "picomatch/posix.js";
import type { Json } from "../json/json.ts";
import { valuesIn } from "../json/values.ts";

const MAX_STRINGS_CHECKED = 10_000;
const MAX_PATH_CHARS = 4096;
const MAX_HIDDEN_FOLDERS = 256;

/** Never looked up, wherever the agent works. Each is matched against every part of a path. */
const CREDENTIAL_NAMES = [
  /^\.(?:env|envrc|ssh|aws|azure|gnupg|kube|docker|netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)(?:$|[.-])/,
  /\.(?:pem|key|p12|pfx|p8|ppk|jks|keystore|kdbx|gpg|asc|env|tfstate|tfvars|ovpn)$/,
  /^id_(?:rsa|dsa|ecdsa|ed25519)/,
  /(?:^|[-_. ])(?:(?:credentials?|secrets?|passwords?|api[-_]?keys?)(?:[-_. ].*)?|tokens?|service[-_]?account[\w-]*)\.(?:json|ya?ml|toml|txt|ini|xml|csv|xlsx?|cfg|conf|properties)$/,
  /^(?:kubeconfig|_netrc|ssh_host_\w+_key)$/,
];

/** A backup or an archive is as secret as its original. */
const COPY_ENDING = /(?:\.(?:bak|backup|old|orig|gz|zip)|~){1,3}$/;

/** Ordinary words, which name a secret only as part of a path. */
const CREDENTIAL_PLACES = /^(?:credentials|secrets|shadow|environ)$/;

/** Keeps lookups, which pass no permission prompt, away from hidden and credential-like paths. */
export class PathGuard {
  #isExcluded: (path: string) => boolean = () => false;
  readonly #agentsFolders = new Set<string>();

  constructor(excludes?: readonly string[]) {
    this.exclude(excludes);
  }

  /** Replaces the globs of paths that the user has excluded. */
  exclude(excludes: readonly string[] = []): void {
    const globs = excludes.map(asValuesAreSplit).filter(Boolean);
    // As in .gitignore, a pattern matches at any depth, and a folder stands for all that is in it.
    const anywhere = globs.flatMap((glob) => [`**/${glob}`, `**/${glob}/**`]);
    this.#isExcluded = globs.length ? picomatch(anywhere, { dot: true, nocase: true }) : () => false;
  }

  /** Notes the hidden folders that the agent itself works in. */
  agentUsed(args: Json): void {
    for (const value of valuesIn(args, MAX_STRINGS_CHECKED)) {
      if (value.length > MAX_PATH_CHARS || !value.includes(".") || value.includes("\n")) continue;
      for (const folder of hiddenPrefixes(partsOf(value))) {
        if (this.#agentsFolders.size < MAX_HIDDEN_FOLDERS) this.#agentsFolders.add(folder);
      }
    }
  }

  allows(args: Json): boolean {
    return valuesIn(args, MAX_STRINGS_CHECKED).every((value) => {
      if (value.length > MAX_PATH_CHARS) return false;
      const parts = partsOf(value);
      const names = parts.map((part) => part.toLowerCase().replace(COPY_ENDING, ""));
      if (names.some((name) => CREDENTIAL_NAMES.some((pattern) => pattern.test(name)))) return false;
      if (parts.length > 1 && names.some((name) => CREDENTIAL_PLACES.test(name))) return false;
      if (this.#isExcluded(parts.filter((part) => part !== "..").join("/"))) return false;
      return hiddenPrefixes(parts).every((prefix) => this.#agentsFolders.has(prefix));
    });
  }
}

/** Splits at either slash, and where a URL or `revision:path` ends a name. Percent escapes cannot hide a part. */
function partsOf(value: string): string[] {
  const unescaped = value.replace(/%([0-7][0-9a-f])/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  return unescaped
    .split(/[/\\:?#=&]/)
    .map((part) => part.trim())
    .filter((part) => part !== "" && part !== ".");
}

/** A pattern cut up as `partsOf` cuts a value, but for `?`, which is a wildcard here. Parentheses are plain text. */
function asValuesAreSplit(glob: string): string {
  const parts = glob.split(/[/\\:#=&]/);
  const names = parts.map((part) => part.trim()).filter((part) => !["", ".", "..", "~"].includes(part));
  return names.join("/").replace(/[()]/g, "[$&]");
}

/** The path up to each part that starts with a dot. That takes in `..`, which could lead anywhere. */
function hiddenPrefixes(parts: string[]): string[] {
  return parts.flatMap((part, i) => (part.startsWith(".") ? [parts.slice(0, i + 1).join("/")] : []));
}
