import { coreOf, identityOf, tokenize, UNSPACED } from "./tokens.ts";

// JSON inside JSON doubles the backslashes, and Python and YAML have escapes of their own.
const ESCAPE = /\\+(?:u([\da-fA-F]{4})|x([\da-fA-F]{2})|([nrt])|(["'/]))/g;

/** Text as a reader would see it, however many times it was quoted. */
export function unescaped(text: string): string {
  return text.replace(ESCAPE, (_, wide?: string, narrow?: string, _space?: string, mark?: string) => {
    const code = wide ?? narrow;
    return code ? String.fromCharCode(Number.parseInt(code, 16)) : (mark ?? " ");
  });
}

/**
 * A test of whether some text holds a value, compared as redaction compares: as whole words, whatever their case and
 * the punctuation around them. Undefined for a value without a letter or a digit.
 */
export function matcherOf(value: string): ((text: string) => boolean) | undefined {
  const tokens = tokenize(value);
  const [first] = tokens;
  if (!first) return undefined;
  const identity = identityOf(value, coreOf(tokens));
  const holds = (text: string) => {
    const folded = text.normalize("NFC").toLowerCase();
    if (UNSPACED.test(identity)) return folded.includes(identity);
    if (!folded.includes(first.identity)) return false;
    // Erring toward a match: "ann" is found in ann.lee@example.com, and 555-0100 in (415) 555-0100.
    if (!identity.includes("@") && standsIn(folded, identity)) return true;
    const all = tokenize(text);
    return all.some(
      (token, at) =>
        token.identity === first.identity && identityOf(text, coreOf(all.slice(at, at + tokens.length))) === identity,
    );
  };
  return (text) =>
    holds(text) ||
    (text.includes("%40") && holds(text.replaceAll("%40", "@"))) ||
    (text.includes("\\") && (holds(unescaped(text)) || holds(text.replace(/\\+/g, "\\"))));
}

function standsIn(text: string, words: string): boolean {
  for (let at = text.indexOf(words); at >= 0; at = text.indexOf(words, at + 1)) {
    const [before, after] = [text.slice(Math.max(0, at - 2), at), text.slice(at + words.length, at + words.length + 2)];
    if (!/[\p{L}\p{N}_]$|\d\.$/u.test(before) && !/^[\p{L}\p{N}_]|^\.\d/u.test(after)) return true;
  }
  return false;
}
