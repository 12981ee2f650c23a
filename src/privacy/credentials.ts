// Finds what looks like a credential in a server's command or URL. It errs toward hiding, since a header only informs.

export const REDACTED = "<redacted>";

/** Keys and tokens that their issuers mark with a prefix, and JSON web tokens. The source of a regular expression. */
export const TOKEN_SHAPE = [
  String.raw`\b(?:sk|pk|rk)[-_][\w-]{12,}`,
  String.raw`\b(?:gh[pousr]|github_pat|npm|hf|ntn|lin_api|sbp|shpat|dop_v1|whsec)_\w{12,}`,
  String.raw`\b(?:glpat|xox[a-z]|xapp|pypi|tvly)-[\w-]{10,}`,
  String.raw`\b(?:AKIA|ASIA)[A-Z0-9]{16}\b`,
  String.raw`\b(?:AIza|ya29\.)[\w-]{20,}`,
  String.raw`\beyJ[\w-]{6,}\.[\w-]{6,}\.[\w-]*`,
].join("|");

const SECRET_WORDS = /^(?:keys?|pass|pw|pwd|pat|auth|authorization|sig|signature|jwt|bearer|cookie|dsn|creds?|salt)$/;
const SECRET_ENDINGS = /(?:token|secret|passw(?:or)?d|passphrase|credential|(?:api|access|private|auth)key)s?$/;
/** After a secret word, these name where the secret is or how it is used, and not the secret. */
const HARMLESS_LAST_WORDS = /^(?:file|path|dir|env|url|type|mode|method|name|limit|count|port)$/;
const QUANTITY_WORDS = /^(?:max|min|num|no)$/;

/** Whether a flag, variable, header or field of this name is likely to hold a credential. */
export function isCredentialName(name: string): boolean {
  const words =
    name
      .replace(/([a-z\d])([A-Z])/g, "$1 $2")
      .toLowerCase()
      .match(/[a-z]+/g) ?? [];
  if (HARMLESS_LAST_WORDS.test(words.at(-1) ?? "") || QUANTITY_WORDS.test(words[0] ?? "")) return false;
  return words.some((word) => SECRET_WORDS.test(word) || SECRET_ENDINGS.test(word));
}

export function scrubCommand(command: string[]): string[] {
  return command.map((word, i) => {
    const before = command[i - 1] ?? "";
    const followsFlag = /^--?[\w-]+$/.test(before) && isCredentialName(before) && !word.startsWith("--");
    if (followsFlag || (i > 0 && looksRandom(word))) return REDACTED;
    return /^(?:-u|--user)$/.test(before) ? word.replace(/:.*/s, `:${REDACTED}`) : scrubText(word);
  });
}

/** Hides the user and password, every query value, the fragment, and any part of the path that looks like a key. */
export function scrubUrl(url: string): string {
  const [, scheme = "", rest = url] = /^([a-z][\w+.:-]*:\/\/)(.*)$/is.exec(url) ?? [];
  const [address = "", tail = ""] = rest
    .replace(/^(?:[^/?#]*|[^/?#:]*:(?!\d+[/?#]).*)@/s, `${REDACTED}@`)
    .split(/([?#;].*)/s);
  const path = address.replace(/(?<=\/)[^/]+/g, (part) => (looksRandom(part) ? REDACTED : part));
  const query = tail.replace(/=[^&#;]+/g, `=${REDACTED}`).replace(/#.+/s, `#${REDACTED}`);
  return (scheme + path + query).replace(new RegExp(TOKEN_SHAPE, "g"), REDACTED);
}

const NAME = String.raw`(?<![\w.-])[\w.-]+`;
const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|'[^']*'`;
/** `NAME=value` or `Name: value` as a whole argument, where the value may hold spaces. */
const WHOLE_ASSIGNMENT = /^((?:--?[\w-]+=)?([\w.-]+)(?:=|:(?!\/\/)\s*))(.+)$/s;
/** The same, and `--flag value`, inside a shell line, a connection string or JSON. */
const INNER_ASSIGNMENT = String.raw`(${NAME})(["']?\s*[=:]\s*|(?<=(?:^|\s)--[\w-]+)\s+)`;
const INNER_VALUE = String.raw`(?:(?:Bearer|Basic|Token)\s+)?(?:${QUOTED}|[^\s"',;&}]+)`;
const SCHEME = String.raw`\b[a-z][\w+.-]{0,31}:\/\/`;
/** A password may hold quotes, so a URL that is a whole value runs to the end, and any other past an inner apostrophe. */
const URLS = new RegExp(String.raw`(?=${SCHEME})(?:(?<=^(?:[\w-]+=)?)\S+|(?:[^\s"']|'(?=[^\s"]))+)`, "gi");

function scrubText(text: string): string {
  const [, lead, name = "", value = ""] = WHOLE_ASSIGNMENT.exec(text) ?? [];
  if (lead && (isCredentialName(name) || looksRandom(value))) return lead + REDACTED;
  return scrubAssignments(text)
    .replace(URLS, scrubUrl)
    .replace(/\b(Bearer|Basic)\s+[^\s"']+/g, `$1 ${REDACTED}`)
    .replace(new RegExp(TOKEN_SHAPE, "g"), REDACTED);
}

function scrubAssignments(text: string): string {
  const value = new RegExp(INNER_VALUE, "y");
  let scrubbed = "";
  let at = 0;
  for (const { 0: lead, 1: name = "", index } of text.matchAll(new RegExp(INNER_ASSIGNMENT, "g"))) {
    value.lastIndex = index + lead.length;
    const secret = index >= at && isCredentialName(name) ? value.exec(text)?.[0] : undefined;
    if (secret === undefined || secret.startsWith("//")) continue;
    const quote = /^["']/.exec(secret)?.[0] ?? "";
    scrubbed += text.slice(at, index) + lead + quote + REDACTED + quote;
    at = value.lastIndex;
  }
  return scrubbed + text.slice(at);
}

/** A long run of mixed letters and digits, as no word or path has. */
function looksRandom(word: string): boolean {
  if (!/^[\w+=-]{24,}$/.test(word) || word.startsWith("-")) return false;
  return (word.match(/\d[a-z]|[a-z]\d/gi)?.length ?? 0) >= 4;
}
