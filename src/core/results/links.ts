// What a tool could take for an address on the network. A stranger may have written it, so this errs toward a match.

/** A bare name with any other ending is more likely a file, as `notes.md` and `main.py` are. */
const COMMON_ENDINGS =
  "com|org|net|edu|gov|mil|info|biz|io|dev|app|ai|co|me|tv|xyz|site|online|cloud|tech|top|eu|us|uk|de|fr|nl|ch|it|es|se|ru|cn|jp|kr|br|au|ca";

/** A host's name or number, as the source of a pattern. `letter` is a class of the letters that a name may have. */
function hostPattern(letter: string): string {
  const labels = String.raw`(?:[${letter}\d-]{1,63}\.){1,8}`;
  const ending = String.raw`(?:[${letter}]{2,24}|xn--[a-z\d-]{1,59})\.?`;
  const numbered = String.raw`\d{1,3}(?:\.\d{1,3}){3}|\[[\da-f]{0,4}:[\da-f.]{0,4}:[\da-f:.]{0,40}\]`;
  const forms = [
    // With a path or a query after it, any dotted name will do.
    String.raw`(?:${labels}${ending}|localhost)(?=(?::\d{1,5})?(?:\/|\?\w))`,
    String.raw`localhost(?=:\d)`,
    String.raw`(?:${labels}(?:${COMMON_ENDINGS})|${numbered})(?![${letter}\d_@-]|\.[${letter}\d])`,
  ];
  return `(?:${forms.join("|")})`;
}

const REST = String.raw`[^\s<>"'\x60\\|\u3000-\u303f\uff00-\uff65]`;
/** Chinese and Thai put no space before a link, so in running text a name has only Latin letters. */
const BARE_LINK = String.raw`(?<![\p{sc=Latin}\\])${hostPattern(String.raw`\p{sc=Latin}`)}(?:(?:\/|[:?#]\w)${REST}{0,2000})?`;

/** Finds the links in running text. */
export const LINKS = new RegExp(
  String.raw`(?<![\w.@/-])(?:(?:[a-z][a-z\d+]{1,15}:\/\/|www\.)${REST}{1,2000}|${BARE_LINK})`,
  "giu",
);

/** Matches every text in which `LINKS` finds one. It starts at a mark and not at every word, so it is far quicker. */
export const MAY_HOLD_LINK = new RegExp(
  String.raw`\.(?:${COMMON_ENDINGS}|\d{1,3}\.\d|[^\s./?]{2,70}(?:\.(?::\d{1,5})?)?[/?])|:\/\/|www\.|localhost|\[[\da-f]{0,4}:`,
  "iu",
);

const STARTS_AS_LINK = new RegExp(
  String.raw`^[\s<(]{0,8}(?:(?:[\w.-]{1,24}[:+]){0,2}(?:https?:|(?:s?ftps?|wss?|ssh|git|smb):\/\/)|www\.|` +
    String.raw`(?:[\w+.-]{1,24}:)?[/\\]{2}(?:[^\s/]{1,256}@|[^\s/\\.]{1,63}\.)|` +
    String.raw`(?:[^\s/@]{1,64}@(?=[^\s/:]{1,253}[:/]))?${hostPattern(String.raw`\p{L}\p{M}`)})`,
  "iu",
);

/** Whether a whole value is a link, with or without its scheme. A server's own URI, such as `memo://7`, is not. */
export const isLink = (value: unknown): boolean => typeof value === "string" && STARTS_AS_LINK.test(value);

/** Whether no line has a word in any script: at most a list's marker, and a link. */
export function listsOnlyLinks(text: string): boolean {
  return text.split("\n").every((line) => {
    const item = line.replace(/^[^\p{L}\p{N}]*(?:\d+(?!\d|\.\d)[^\p{L}\p{N}]+)?/u, "").trimEnd();
    return item === "" || (!/\s/.test(item) && isLink(item));
  });
}
