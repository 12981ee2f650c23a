const PIECE = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\([\s'"])|(\s+)|(.)/gsy;

/** Splits a typed command into words. Quotes work as in a shell, nothing is expanded, and `C:\x` stays as it is. Throws on an open quote. */
export function splitCommand(line: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  for (const [, single, double, escaped, space, plain] of line.matchAll(PIECE)) {
    if (plain === "'" || plain === '"') throw new Error(`The command has a ${plain} that is never closed.`);
    if (space === undefined) {
      word = (word ?? "") + (single ?? double?.replace(/\\(["\\])/g, "$1") ?? escaped ?? plain);
    } else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  return word === undefined ? words : [...words, word];
}
