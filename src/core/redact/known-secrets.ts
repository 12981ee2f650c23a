// Hides the credentials whose values we know, where a server quotes them.
import { endOfQuoted } from "../json/json.ts";
import { isCredentialName, REDACTED, scrubCommand } from "./credentials.ts";

/** A shorter value is a setting such as a region, and hiding it would garble the text around it. */
const MIN_SECRET_CHARS = 6;

/** The values that look like credentials in a server's command or URL, and in its environment. */
export function secretsIn(command: string[], env: Record<string, string | undefined>): string[] {
  const scrubbed = scrubCommand(command);
  const inCommand = command.flatMap((word, i) => [...hiddenParts(word, scrubbed[i] ?? word), ...secretsInWord(word)]);
  const inVariables = Object.entries(env).flatMap(([name, value = ""]) =>
    // The shell's PWD is a folder.
    isCredentialName(name) && name !== "PWD" ? value : secretsInWord(value),
  );
  return [...inCommand, ...inVariables];
}

/** Each way in which a server may quote these: whole, without a scheme or a user's name, and encoded or not. */
export function spellingsOf(secrets: (string | undefined)[]): string[] {
  const parts = secrets.flatMap((secret = "") => [secret.trim(), secret.trim().replace(/^\w+ +|^[^:]*:(?!\/\/)/, "")]);
  const spellings = parts.flatMap((part) => [part, unescape(part), encodeURIComponent(part.replace(/\p{Cs}/gu, ""))]);
  return [...new Set(spellings)].filter(({ length }) => length >= MIN_SECRET_CHARS).sort((a, b) => b.length - a.length);
}

export function withoutSecrets(text: string, spellings: string[]): string {
  return spellings.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text);
}

/** The same in valid JSON, however its strings are escaped. Only a string that holds a secret is written again. */
export function jsonWithoutSecrets(json: string, spellings: string[]): string {
  let [hidden, at] = ["", 0];
  for (let start = json.indexOf('"'); start >= 0; start = json.indexOf('"', at)) {
    const end = endOfQuoted(json, start);
    const written = json.slice(start, end);
    const text: string = JSON.parse(written);
    const safe = json[end] === ":" ? text : withoutSecrets(text, spellings);
    hidden += json.slice(at, start) + (safe === text ? written : JSON.stringify(safe));
    at = end;
  }
  return hidden + json.slice(at);
}

/** Such as the password in a URL. */
const secretsInWord = (word: string) => hiddenParts(word, scrubCommand([word]).join());

/** What stood in `text` where `scrubbed` has its marks. */
function hiddenParts(text: string, scrubbed: string): string[] {
  const [head = "", ...kept] = scrubbed.split(REDACTED);
  let at = head.length;
  return kept.map((next, i) => {
    const end = i === kept.length - 1 ? text.length - next.length : text.indexOf(next, at + 1);
    const part = text.slice(at, end);
    at = end + next.length;
    return part;
  });
}
