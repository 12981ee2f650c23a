import type { JsonObject } from "../json/json.ts";
import type { LineFormat } from "./format.ts";
import { MAX_VIEW_VALUES } from "./limits.ts";

const DELIMITERS = ["\t", ",", ";"];
/** A title or a count may come before the header. */
const MAX_PREAMBLE_LINES = 3;

/** A table of comma-, tab- or semicolon-separated values under a header. */
export const readCsv: LineFormat = (lines) => {
  for (const [index, { source, kind, field }] of lines.slice(0, MAX_PREAMBLE_LINES + 1).entries()) {
    // Prose puts a space after its commas, and a header does not.
    const delimiter = DELIMITERS.find((mark) => source.trim().includes(mark) && !source.includes(`${mark} `));
    if (!delimiter || kind !== "plain" || field) continue;
    const text = lines.slice(index).map((line) => line.source);
    const csv = tableOf(rowsOf(text.join("\n"), delimiter));
    if (csv.length > 0) return { csv };
  }
  return { csv: [] };
};

/** The rows as wide as the header, provided that most are. */
function tableOf([header = [], ...rows]: string[][]): JsonObject[] {
  const whole = rows.filter((cells) => cells.length === header.length);
  if (header.length < 2 || 2 * whole.length < rows.length) return [];
  return whole.map((cells) => Object.fromEntries(header.map((name, at) => [name, cells[at] ?? ""])));
}

/**
 * RFC 4180: a quoted cell may hold delimiters, line breaks and doubled quotes. Any text may come here, and csv-parse
 * is a hundred times slower on prose, and loses every row after a stray quote.
 */
function rowsOf(text: string, delimiter: string): string[][] {
  const cell = new RegExp(`(?:"((?:[^"]|""){0,10000})"|([^${delimiter}\n]*))(${delimiter}|\n|$)`, "y");
  const rows: string[][] = [];
  let cells: string[] = [];
  for (let count = 0; count < MAX_VIEW_VALUES; count++) {
    const [, quoted, plain = "", end] = cell.exec(text) ?? [];
    cells.push(quoted?.replaceAll('""', '"') ?? plain.trim());
    if (end === delimiter) continue;
    if (cells.length > 1 || cells[0]) rows.push(cells);
    if (!end) break;
    cells = [];
  }
  return rows;
}
