// What is hashed however many sessions share it.
import { sumOf } from "../../util/collections.ts";
import { UNSPACED_SCRIPTS } from "../../util/scripts.ts";
import { isCredentialName, TOKEN_SHAPE } from "./credentials.ts";
import { plainText, type TextRange } from "./spelling.ts";

interface Shape {
  /** A quick test that spares most text the pattern. */
  needs: RegExp;
  pattern: RegExp;
  accepts?(text: string): boolean;
}

const LETTER = String.raw`[\p{L}\p{N}\p{M}]`;
const digitsOf = (text: string) => text.replace(/\D/g, "");
const standalone = (source: RegExp) => new RegExp(`(?<![\\w+]|\\d[.-])(?:${source.source})(?!\\w|[.-]\\d)`, "g");
const isRandomLooking = (text: string) => /\d.*\d/s.test(text) && /[a-z]/i.test(text);

/** `letter` matches one of the letters and digits that the address is written in. */
function email(letter: string): RegExp {
  const local = `(?<!${letter}|_)(?:${letter}|_)(?:${letter}|[_.%+-]){0,63}`;
  return new RegExp(String.raw`${local}@(?:(?:${letter}|-){1,63}\.){1,8}(?:(?!\p{N})${letter}){2,24}`, "gu");
}

/** Where two overlap, the one that starts first wins, and then the longer. */
const SHAPES: Shape[] = [
  // Email addresses, also inside a long sentence without spaces, and the password in a URL.
  { needs: /@/, pattern: email(LETTER) },
  { needs: /@/, pattern: email(`(?![${UNSPACED_SCRIPTS}])${LETTER}`) },
  { needs: /@/, pattern: /(?<=:\/\/[^\s/@:]{0,64}:)[^\s/@]{1,256}(?=@)/g },
  // Phone numbers: international, national with a trunk zero, and North American.
  {
    needs: /\d{2}/,
    pattern: standalone(/\+\d(?:[ .-]?\(?\d\)?){6,14}|\(?0\d{1,4}\)?(?:[ -]\d{2,8}){1,4}|0\d(?:\.\d\d){4}/),
    accepts: (text) => digitsOf(text).length >= (text.startsWith("+") ? 8 : 10),
  },
  { needs: /\d{4}/, pattern: standalone(/(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}|[2-9]\d\d-\d{4}/) },
  // Card numbers in groups, and in one piece if they pass their check.
  { needs: /\d{4}/, pattern: standalone(/\d{4}([ .-])(?:\d{4}\1\d{4}\1\d{4}(?:\1\d{3})?|\d{6}\1\d{4,5})/) },
  { needs: /\d{13}/, pattern: standalone(/[2-6]\d{12,18}/), accepts: passesLuhn },
  // IBANs and US social security numbers.
  {
    needs: /\d{2}/,
    pattern: standalone(/[A-Z]{2}\d\d(?:[A-Z\d]{11,30}|(?: [A-Z\d]{4}){2,7}(?: \d{1,3})?)|\d{3}-\d\d-\d{4}/),
    accepts: (text) => digitsOf(text).length >= 9,
  },
  // Numbers that the words before them give away.
  {
    needs: /\d{7}/,
    pattern:
      /(?<=\b(?:(?:tele)?phone|mobile|cell|tel|fax|call me|card|account|acct|routing|iban)(?: (?:number|no\.?))?(?: is| on| at|:)? )\d{7,19}\b/gi,
  },
  // Keys and tokens: by a maker's prefix, by what introduces them, and by looking random.
  { needs: /\w{8}/, pattern: new RegExp(TOKEN_SHAPE, "g") },
  { needs: /-----BEGIN/, pattern: /-----BEGIN [A-Z ]{1,40}-----[^-]{16,16384}-----END [A-Z ]{1,40}-----/g },
  {
    needs: /bearer|passw|secret|token|key/i,
    pattern:
      /(?<=\bbearer |(?:password|passwd|secret|token|(?:api|access|secret)[ _-]?key)(?: is |["']? ?[:=] ?["']?))\w[\w.~+/!@#$%^&*-]{4,256}\w=*/gi,
    accepts: (text) => /\d/.test(text) || text.length >= 16,
  },
  {
    needs: /Basic /,
    pattern: /(?<=\bBasic )[A-Za-z\d+/]{12,256}={0,2}/g,
    accepts: (text) => /[a-z][A-Z].*[\d=]/.test(text),
  },
  { needs: /-\w{12}/, pattern: standalone(/[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}/) },
  { needs: /[A-Za-z\d]{20}/, pattern: /\b\w{20,}/g, accepts: (text) => text.split("_").some(isLongAndRandom) },
  {
    needs: /[A-Za-z\d+/]{120}/,
    pattern: /(?<![A-Za-z\d+/])[A-Za-z\d+/]{120,}={0,2}/g,
    accepts: (text) => /\d/.test(text) && /[A-Z]/.test(text),
  },
];

function isLongAndRandom(run: string): boolean {
  return run.length >= 20 && isRandomLooking(run.slice(0, 256));
}

function passesLuhn(digits: string): boolean {
  const terms = [...digits].reverse().map((digit, at) => Number(digit) * (1 + (at % 2)));
  return sumOf(terms, (term) => (term > 9 ? term - 9 : term)) % 10 === 0;
}

const MIN_SHAPE_CHARS = 6;

/** The email addresses, phone, card and bank numbers, keys and tokens in a plain text, in order and without overlap. */
export function findShapes(text: string): TextRange[] {
  if (text.length < MIN_SHAPE_CHARS) return [];
  const spans: TextRange[] = [];
  for (const { needs, pattern, accepts } of SHAPES) {
    if (!needs.test(text)) continue;
    for (const { 0: found, index } of text.matchAll(pattern)) {
      if (accepts?.(found) ?? true) spans.push({ start: index, end: index + found.length });
    }
  }
  let reached = 0;
  return spans
    .sort((a, b) => a.start - b.start || b.end - a.end)
    .filter(({ start, end }) => {
      if (start < reached) return false;
      reached = end;
      return true;
    });
}

const NUMBER_FIELD =
  /\b(?:(?:tele|cell)?phone|mobile|cell|tel|fax|msisdn|iban|ssn|(?:card|cc|account|acct|routing) (?:number|num|no)|(?:credit|debit) card|bank account|sort code)s?\d*\b/;
const MIN_NUMBER_DIGITS = 6;

/** Whether a field's name gives away a value that has no shape of its own. `words` is the name as `fieldWords` has it. */
export function isSensitiveField(words: string, value: string): boolean {
  if (NUMBER_FIELD.test(words)) return digitsOf(plainText(value).text).length >= MIN_NUMBER_DIGITS;
  // A field called `key` holds a colour or a ticket's number more often than a secret.
  const couldBeSecret = /passw|secret/.test(words)
    ? value.length >= 4
    : value.length >= 12 || /^(?=.*\d)\w{8}/.test(value);
  return couldBeSecret && isCredentialName(words);
}
