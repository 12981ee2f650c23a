import { printable } from "../base/text.ts";

/** Prints a result on stdout. */
export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** Prints progress, a warning or advice on stderr. */
export function note(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function warn(text: string): void {
  note(`stretto: warning: ${text}`);
}

/** Prints a report as JSON or in words. */
export function report<Data>(options: { json?: boolean }, data: Data, inWords: (data: Data) => string): void {
  print(options.json ? JSON.stringify(data, null, 2) : inWords(data));
}

/** Lines up rows under their first row. A column is right-aligned when its cells are figures. */
export function table(rows: string[][], indent = ""): string {
  const [head = [], ...body] = rows;
  const columns = head.map((_, column) => ({
    width: rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0),
    figures: body.every((row) => /^(?:[-+−$]?\d|-?$)/.test(row[column] ?? "")),
  }));
  const line = (row: string[]) =>
    columns.map(({ width, figures }, i) => (figures ? (row[i] ?? "").padStart(width) : (row[i] ?? "").padEnd(width)));
  return rows.map((row) => `${indent}${line(row).join("  ")}`.trimEnd()).join("\n");
}
