// One value has many spellings: escaped, in wide or Arabic digits, with a no-break space, in capitals.

export interface TextRange {
  start: number;
  end: number;
}

const MARKS: Record<string, string> = {
  grave: "\u0300",
  acute: "\u0301",
  circ: "\u0302",
  tilde: "\u0303",
  uml: "\u0308",
  ring: "\u030a",
  caron: "\u030c",
  cedil: "\u0327",
};
const ENTITIES: Record<string, string> = {
  amp: "&",
  apos: "'",
  rsquo: "'",
  nbsp: " ",
  szlig: "ß",
  oslash: "ø",
  Oslash: "Ø",
  aelig: "æ",
  AElig: "Æ",
};

/** One character of UTF-8, with `lead` before each byte's two hex digits. */
function utf8(lead: string): string {
  const next = String.raw`(?:${lead}[89abAB][\da-fA-F])`;
  return String.raw`${lead}(?:[cdCD][\da-fA-F]${next}|[eE][\da-fA-F]${next}{2}|[fF][0-4]${next}{3})`;
}

/** A URL inside a URL is encoded twice. */
const PERCENT = "%(?:25){0,3}";
/** JSON inside JSON doubles the backslashes. */
const BACKSLASHES = String.raw`\\{1,16}`;
/** In `C:\Users\u123456` and `\xfeng` nothing is escaped. Escapes that look so come in runs, or are quotes and dashes. */
const FOLDER = String.raw`(?<!\\u\w{4}${BACKSLASHES})u(?!201)[1-9]\d{3}(?!${BACKSLASHES}u\w{4})|x[a-f]{2}`;
const ESCAPE = [
  String.raw`(?<bytes>${utf8(PERCENT)}|${PERCENT}[0-7][\da-fA-F]|${utf8(`${BACKSLASHES}x`)})`,
  `${BACKSLASHES}(?!${FOLDER})(?<unit>u[0-9a-fA-F]{4}|x[a-fA-F][0-9a-fA-F])`,
  String.raw`&#(?<point>\d{1,6}|[xX][\da-fA-F]{1,5});`,
  `&(?<letter>[a-zA-Z])(?<mark>${Object.keys(MARKS).join("|")});`,
  `&(?<entity>${Object.keys(ENTITIES).join("|")});`,
].join("|");
const VARIANT = String.raw`[\uff01-\uffee]|[\u2010-\u2013\u2212\u2019\u02bc\u00ad]|(?![ \d])[\p{Zs}\p{Nd}\p{Cf}]`;
const ODD = new RegExp(`${ESCAPE}|${VARIANT}`, "gu");
const MAY_BE_ODD = /[%&\\\x80-\uffff]/;

function plainOf({ 0: source, groups = {} }: RegExpExecArray): string {
  const { bytes, unit, point, letter, mark, entity } = groups;
  if (entity) return ENTITIES[entity] ?? source;
  if (mark) return `${letter}${MARKS[mark]}`;
  if (unit) return plainCharacter(String.fromCharCode(Number.parseInt(unit.slice(1), 16)));
  if (point) return plainCharacter(String.fromCodePoint(Number(`0${point}`)));
  if (!bytes) return plainCharacter(source);
  const hex = bytes.replace(/%(?:25){0,3}(?=\w\w)|\\+x/g, "");
  return plainCharacter(Buffer.from(hex, "hex").toString());
}

function plainCharacter(character: string): string {
  if (/\p{Cf}/u.test(character)) return "";
  if (/\p{Zs}/u.test(character)) return " ";
  if (/[\u2010-\u2013\u2212]/.test(character)) return "-";
  if (/[\u2019\u02bc]/.test(character)) return "'";
  if (/[\uff01-\uffee]/.test(character)) return character.normalize("NFKC");
  if (!/\p{Nd}/u.test(character)) return character;
  // Unicode lists each script's digits together, from zero to nine.
  const point = character.codePointAt(0) ?? 0;
  let before = 0;
  while (/\p{Nd}/u.test(String.fromCodePoint(point - before - 1))) before++;
  return String(before % 10);
}

/**
 * Text with its escapes read, and with ASCII's digits, spaces, hyphens and apostrophes in place of their variants.
 * `sourceOf` says where a stretch of the new text stood in the original.
 */
export function plainText(source: string): { text: string; sourceOf(span: TextRange): TextRange } {
  if (!MAY_BE_ODD.test(source)) return { text: source, sourceOf: (span) => span };
  const changes: { plain: TextRange; source: TextRange }[] = [];
  let text = "";
  let reached = 0;
  for (const odd of source.matchAll(ODD)) {
    text += source.slice(reached, odd.index);
    const start = text.length;
    text += plainOf(odd);
    reached = odd.index + odd[0].length;
    changes.push({ plain: { start, end: text.length }, source: { start: odd.index, end: reached } });
  }

  /** What the character at an offset was made from. */
  function origin(at: number): TextRange {
    let [low, high] = [0, changes.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((changes[middle]?.plain.start ?? 0) <= at) low = middle + 1;
      else high = middle;
    }
    const last = changes[low - 1];
    if (last && at < last.plain.end) return last.source;
    const start = last ? last.source.end + at - last.plain.end : at;
    return { start, end: start + 1 };
  }

  return {
    text: text + source.slice(reached),
    sourceOf: ({ start, end }) => ({ start: origin(start).start, end: origin(end - 1).end }),
  };
}

// JSON inside JSON doubles the backslashes, and Python and YAML have escapes of their own.
const QUOTED = /(?<!\\)\\+(?:(u[\da-fA-F]{4}|x[\da-fA-F]{2})|[nrt]|(["'/]))/g;

/** Text as a reader would see it, however many times it was quoted. */
export function unescaped(text: string): string {
  return text.replace(QUOTED, (_, code?: string, mark?: string) =>
    code ? String.fromCharCode(Number.parseInt(code.slice(1), 16)) : (mark ?? " "),
  );
}

/**
 * Text without case, and in one Unicode form. Lower case alone would keep WEISS from Weiß, IŞIK from Işık, İpek from
 * ipek, and ΝΙΚΟΣ from Νίκος.
 */
export function caseless(text: string): string {
  if (!/[^\0-\x7f]/.test(text)) return text.toLowerCase();
  const lower = text.toLowerCase().toUpperCase().toLowerCase().replaceAll("ς", "σ");
  return lower
    .normalize("NFD")
    .replace(/(?<=i)\u0307|(?<=[α-ω]\u0308?)\u0301/g, "")
    .normalize("NFC");
}
