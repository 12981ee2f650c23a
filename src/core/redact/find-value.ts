import { UNSPACED, UNSPACED_SCRIPTS } from "../../util/scripts.ts";
import { caseless, plainText, unescaped } from "./spelling.ts";
import { coreOf, identityOf, tokenize } from "./tokens.ts";

/** An id or an address needs no space to part it from Chinese or Thai. */
const UNSPACED_RUN = new RegExp(`[${UNSPACED_SCRIPTS}]+`, "gu");
const WORD_BEFORE = /[\p{L}\p{N}\p{M}_]$|\d\.$/u;
const WORD_AFTER = /^[\p{L}\p{N}\p{M}_]|^\.\d/u;

/**
 * A test of whether some text holds a value, compared as redaction compares: as whole words, whatever their spelling
 * and the punctuation around them. Undefined for a value without a letter or a digit.
 */
export function matcherOf(value: string): ((text: string) => boolean) | undefined {
  const tokens = tokenize(value);
  const [first] = tokens;
  if (!first) return undefined;
  const identity = identityOf(value, coreOf(tokens));
  const isEmail = identity.includes("@");
  const holds = (text: string) => {
    const folded = caseless(plainText(text).text);
    // A form may part a family name from a given name, which a sentence does not.
    if (UNSPACED.test(identity)) return folded.replace(/\s+/g, "").includes(identity.replace(/\s+/g, ""));
    if (!folded.includes(first.identity)) return false;
    const spaced = folded.replace(UNSPACED_RUN, " ");
    // Erring toward a match: "ann" is found in ann.lee@example.com, and 555-0100 in (415) 555-0100.
    if (!isEmail && standsIn(singleSpaced(spaced), singleSpaced(identity))) return true;
    const all = tokenize(spaced);
    return all.some(
      (token, at) =>
        token.identity === first.identity && identityOf(spaced, coreOf(all.slice(at, at + tokens.length))) === identity,
    );
  };
  return (text) =>
    holds(text) || (text.includes("\\") && (holds(unescaped(text)) || holds(text.replace(/\\+/g, "\\"))));
}

/** A query string spells a space as a plus. */
const singleSpaced = (text: string) => text.replace(/[\s+]+/g, " ").trim();

function standsIn(text: string, words: string): boolean {
  for (let at = text.indexOf(words); at >= 0; at = text.indexOf(words, at + 1)) {
    const [before, after] = [text.slice(Math.max(0, at - 2), at), text.slice(at + words.length, at + words.length + 2)];
    if (!WORD_BEFORE.test(before) && !WORD_AFTER.test(after)) return true;
  }
  return false;
}
