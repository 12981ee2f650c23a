// Finds what looks like a credential in a server's command or URL. It errs toward hiding, since a header only informs.

export const REDACTED = "<redacted>";

/** Keys and tokens that their issuers mark with a prefix, and JSON web tokens. The source of a regular expression. */
export const TOKEN_SHAPE = [
  String.raw`\b(?:sk|pk|rk)[-_][\w-]{12,}`,
  String.raw`\b(?:gh[pousr]|github_pat|npm|hf|ntn|lin_api|sbp|shpat|dop_v1|whsec)_\w{12,}`,
  String.raw`\b(?:glpat|xox[a-z]|xapp|pypi|tvly)-[\w-]{10,}`,
  String.raw`\b(?:AKIA|ASIA)[A-Z0-9]{16}\b`,
  String.raw`\b(?:AIza|ya29\.)[\w-]{20,}`,
  // Stopping at the next start keeps a run of starts from taking quadratic time.
  String.raw`\beyJ(?:(?!-eyJ)[\w-]){6,}\.[\w-]{6,}\.[\w-]*`,
].join("|");

const SECRET_WORDS = /^(?:keys?|pass|pw|pwd|pat|auth|authorization|sig|signature|jwt|bearer|cookie|dsn|creds?|salt)$/;
const SECRET_ENDINGS =
  /(?:token|secret|passw(?:or)?d|passphrase|credential|(?:api|access|private|auth|secret|master|admin|app|license|signing)key)s?$/;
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

const FLAG = /^--?[\w.-]+$/;
/** As in `--headers X-Api-Key VALUE` and `-e API_KEY VALUE`. */
const PAIRED_NAME = /^(?:[A-Z]|x-)[\w-]*$/;

/** As MySQL's clients take it. Not a port, nor one of the long flags that Go programs write with one dash. */
const ATTACHED_PASSWORD =
  /((?:^|\s)-p)(?!(?:\d{1,5}(?::[\d:]+)?|ort|ath|rofile|roject|roxy|refix|ass\w*|wd?|at)(?:[\s=]|$))(?:"[^"]*"|'[^']*'|\S+)/g;
/** These may be switches, which take no value. */
const SWITCH = /^--?(?:(?:use|with|enable|require|ask|prompt)-|auth$)/;

/** Whether what follows a credential's name is another flag. A secret may start with dashes too. */
function isNextFlag(word: string, flag: string): boolean {
  return word.startsWith("--") && (flag === "" || SWITCH.test(flag));
}

export function scrubCommand(command: string[]): string[] {
  // After Docker's `-e API_KEY` comes the image.
  const takesPairs = !command.some((word) => /(?:docker|podman|nerdctl)(?:\.exe)?$/.test(word));
  return command.map((word, i) => {
    const before = command[i - 1] ?? "";
    const isPair = takesPairs && FLAG.test(command[i - 2] ?? "") && PAIRED_NAME.test(before);
    const isName = FLAG.test(before) || isPair;
    if (isName && isCredentialName(before) && !isNextFlag(word, isPair ? "" : before)) return REDACTED;
    if (i > 0 && word.search(ATTACHED_PASSWORD) === 0) return `-p${REDACTED}`;
    if (i > 0 && looksRandom(word)) return REDACTED;
    return /^(?:-u|--user)$/.test(before) ? word.replace(/:.*/s, `:${REDACTED}`) : scrubText(word);
  });
}

/** Hides the user and password, every query value, the fragment, and any part of the path that looks like a key. */
export function scrubUrl(url: string): string {
  const [, scheme = "", rest = url] = /^([a-z][\w+.:-]*:\/\/)(.*)$/is.exec(url) ?? [];
  const [address = "", tail = ""] = rest
    .replace(/^(?:[^/?#]*|[^/?#:]*:(?!\d+[/?#]).*)@/s, `${REDACTED}@`)
    .split(/([?#;].*)/s);
  const hideKeys = (parts: string) => parts.replace(/[\w+=-]+/g, (run) => (looksRandom(run) ? REDACTED : run));
  const path = address.replace(/\/.*/s, hideKeys);
  const query = hideKeys(tail.replace(/=[^&#;]+/g, `=${REDACTED}`).replace(/#.+/s, `#${REDACTED}`));
  return (scheme + path + query).replace(new RegExp(TOKEN_SHAPE, "g"), REDACTED);
}

const NAME = String.raw`(?<![\w.-])[\w.-]+`;
const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|'[^']*'|\\+".*?\\+"`;
/** `NAME=value` or `Name: value` as a whole argument, where the value may hold spaces. */
const WHOLE_ASSIGNMENT = /^((?:--?[\w-]+=)?([\w.-]+)(?:=|:(?!\/\/)\s*))(.+)$/s;
/** The same, and `--flag value`, inside a shell line, a connection string or JSON. */
const INNER_ASSIGNMENT = String.raw`(${NAME})((?:\\*["'])?\s*[=:]\s*|(?=\s)(?<=(?:^|\s)-[\w.-]+)\s+)`;
const INNER_VALUE = String.raw`(?:(?:Bearer|Basic|Token)\s+)?(?:${QUOTED}|[^\s"',;&}]+)`;
/** In a connection string, a value runs to the next semicolon. */
const LISTED_VALUE = String.raw`[^"';]+(?=;\s*\w[\w ]*=|;?$)`;
/** Passwords that only their place gives away, each after the first group. */
const PLACED_PASSWORDS = [
  ATTACHED_PASSWORD,
  /((?:^|\s)(?:-u ?|--user[= ])["']?[^\s:"']+:)[^\s"']+/g,
  // The addresses of Go's and Oracle's database drivers.
  /((?:^|[\s="'])[\w.-]+:)\S{1,256}(?=@(?:tcp|unix)\()/g,
  /(\bjdbc:oracle:\w+:\w+\/)\S{1,256}(?=@)/g,
  /(\bCookie: *)[^"'\n]+/gi,
  /(\b(?:[Bb]earer|Basic)\s+)[^\s"']+/g,
];
const SCHEME = String.raw`\b[a-z][\w+.-]{0,31}:\/\/`;
/** A password may hold quotes, so a URL that is a whole value runs to the end, and any other past an inner apostrophe. */
const URLS = new RegExp(String.raw`(?=${SCHEME})(?:(?<=^(?:[\w-]+=)?)\S+|(?:[^\s"']|'(?=[^\s"]))+)`, "gi");

function scrubText(text: string): string {
  const [, lead, name = "", value = ""] = WHOLE_ASSIGNMENT.exec(text) ?? [];
  if (lead && (isCredentialName(name) || looksRandom(value))) return lead + REDACTED;
  return scrubAssignments(PLACED_PASSWORDS.reduce((rest, place) => rest.replace(place, `$1${REDACTED}`), text))
    .replace(URLS, scrubUrl)
    .replace(/(?<=[\s"'])[^\s"']+/g, (word) => (looksRandom(word) ? REDACTED : word))
    .replace(new RegExp(TOKEN_SHAPE, "g"), REDACTED);
}

function scrubAssignments(text: string): string {
  const isList = /^[\w -]+=[^;]*;\s*\w[\w ]*=/.test(text);
  const value = new RegExp(isList ? `${LISTED_VALUE}|${INNER_VALUE}` : INNER_VALUE, "y");
  let scrubbed = "";
  let at = 0;
  for (const { 0: lead, 1: name = "", index } of text.matchAll(new RegExp(INNER_ASSIGNMENT, "g"))) {
    value.lastIndex = index + lead.length;
    const secret = index >= at && isCredentialName(name) ? value.exec(text)?.[0] : undefined;
    if (secret === undefined || secret.startsWith("//") || (/\s$/.test(lead) && isNextFlag(secret, name))) continue;
    const quote = /^\\*["']/.exec(secret)?.[0] ?? "";
    scrubbed += text.slice(at, index) + lead + quote + REDACTED + quote;
    at = value.lastIndex;
  }
  return scrubbed + text.slice(at);
}

/** A long run of mixed letters and digits, as no word or path has. */
function looksRandom(word: string): boolean {
  // Base64 has slashes as a path does, but far more capitals.
  if (/^[A-Za-z\d+][A-Za-z\d+/]{31,}={0,2}$/.test(word) && /\d/.test(word)) {
    const capitals = word.match(/[A-Z]/g)?.length ?? 0;
    if (capitals >= word.length / 4 && /[a-z]/.test(word)) return true;
  }
  if (!/^[\w+=-]{24,}$/.test(word) || word.startsWith("-")) return false;
  return (word.match(/\d[a-z]|[a-z]\d/gi)?.length ?? 0) >= 4;
}
