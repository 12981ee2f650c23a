export type KeyPath = (string | number)[];

/** What we write into configs. */
export type Value = string | number | Value[] | { [key: string]: Value };

export interface SourceRange {
  start: number;
  end: number;
}

/** Where the thing at a path is written. */
export interface KeyPlace {
  /** Every spelling of its key. TOML repeats a table's key in each header and dotted key below it. */
  keys: SourceRange[];
  /** Absent for a TOML table that is not written inline. */
  value?: SourceRange;
  /** The items, when it is a list. */
  items?: SourceRange[];
}

/** A file format that can be edited without touching any other character. */
export interface Syntax {
  /** Throws a `SyntaxFault`. */
  parse(text: string): unknown;
  locate(text: string, path: KeyPath): KeyPlace | undefined;
  /** A value on one line. */
  spell(value: Value): string;
  spellKey(key: string): string;
  /** Adds what is not there yet to the table or list that is. It goes last, or after the key `after`. */
  insert(text: string, path: KeyPath, value: Value, after?: string): string;
  remove(text: string, path: KeyPath): string;
  /** A whole file that holds one entry in one table. */
  print(table: string, name: string, entry: Record<string, Value>): string;
}

export class SyntaxFault extends Error {
  readonly offset: number;

  constructor(message: string, offset: number) {
    super(message);
    this.offset = offset;
  }
}

export function replaceSpan(text: string, { start, end }: SourceRange, replacement: string): string {
  return text.slice(0, start) + replacement + text.slice(end);
}

export function insertAt(text: string, offset: number, addition: string): string {
  return replaceSpan(text, { start: offset, end: offset }, addition);
}

export function lineEndOf(text: string): string {
  return /\r?\n/.exec(text)?.[0] ?? "\n";
}

/** The line end and indentation in front of an offset, or undefined when something else is on its line before it. */
export function lineBreakBefore(text: string, offset: number): string | undefined {
  const newline = text.lastIndexOf("\n", offset - 1);
  const indent = text.slice(newline + 1, offset);
  if (newline < 0 || /[^ \t]/.test(indent)) return undefined;
  return (text[newline - 1] === "\r" ? "\r\n" : "\n") + indent;
}

/** Takes one of a row of things with commas between them out, along with one comma. Comments stay. */
export function removeFromRow(text: string, row: SourceRange[], index: number): string {
  const [previous, own] = [row[index - 1], row[index]];
  if (!own) return text;
  if (previous) {
    const comma = commaAfter(text, previous.end) ?? own.start;
    if (text.slice(comma, own.start).trim() === ",") return replaceSpan(text, { start: comma, end: own.end }, "");
    return replaceSpan(replaceSpan(text, own, ""), { start: comma, end: comma + 1 }, "");
  }
  const comma = commaAfter(text, own.end);
  if (comma === undefined) return replaceSpan(text, own, "");
  const end = row[1]?.start ?? comma + 1;
  if (text.slice(own.end, end).trim() === ",") return replaceSpan(text, { start: own.start, end }, "");
  return replaceSpan(replaceSpan(text, { start: comma, end: comma + 1 }, ""), own, "");
}

/** The offset of the comma that follows a value, past space and the comments of either format. */
function commaAfter(text: string, offset: number): number | undefined {
  const filler = /\s+|(?:\/\/|#)[^\r\n]*|\/\*[\s\S]*?\*\//y;
  let at = offset;
  for (filler.lastIndex = at; filler.test(text); ) at = filler.lastIndex;
  return text[at] === "," ? at : undefined;
}
