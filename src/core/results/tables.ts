import { isJsonObject, isNumber, type Json, type JsonObject } from "../json/json.ts";
import { bare, partsOf } from "./fields.ts";
import type { LineFormat } from "./format.ts";
import { MAX_LINE_FIELDS, MAX_VIEW_VALUES } from "./limits.ts";

const RULE = /^[\s|:+-]+$/;
const CELL_BORDER = /(?<!\\)\|/;

/** Markdown tables, and those that database shells draw with `|`, `-` and `+`. */
export const readTables: LineFormat = (lines) => {
  const rows: JsonObject[] = [];
  let header: string[] | undefined;
  let cellsLeft = MAX_VIEW_VALUES;
  for (const [index, { source, kind }] of lines.entries()) {
    if (cellsLeft <= 0) break;
    if (isRule(source)) continue;
    if (!source.includes("|")) {
      header = undefined;
    } else if (header) {
      const cells = cellsOf(source);
      cellsLeft -= cells.length;
      rows.push(Object.fromEntries(header.slice(0, cells.length).flatMap((name, at) => column(name, cells[at]))));
    } else if (kind !== "long" && isRule(lines[index + 1]?.source ?? "")) {
      header = cellsOf(source);
    }
  }
  return { rows };
};

function isRule(line: string): boolean {
  return line.includes("-") && RULE.test(line) && /--|:-|-:|^[\s|-]*\|-/.test(line.slice(0, 80));
}

function cellsOf(line: string): string[] {
  const cells = line.trim().split(CELL_BORDER, MAX_VIEW_VALUES);
  if (cells[0] === "") cells.shift();
  if (cells.at(-1) === "") cells.pop();
  return cells.map((cell) => bare(cell.replaceAll("\\|", "|")));
}

/** A cell that is a link gives its text, and its target beside it. */
function column(name: string, cell = ""): [string, string][] {
  const [text, link] = cell[0] === "[" && cell.endsWith(")") ? partsOf(cell) : [];
  if (!text || link?.[0] !== "link") return [[name, cell]];
  return [
    [name, text[1]],
    [`${name} link`, link[1]],
  ];
}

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
 * RFC 4180: a quoted cell may hold delimiters, line breaks and doubled quotes. csv-parse is far slower on prose, which
 * also comes here, and loses every row after a stray quote.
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

/**
 * Rows as a database gives them, such as `[[7, "Ann"], [8, "Bo"]]`, as records whose fields go by position, since a
 * path cannot pick one place of a list. The rows are the document, or one of its members.
 */
export function positionalRows(data: Json | undefined): JsonObject[] | undefined {
  const rows = (isJsonObject(data) ? Object.values(data) : [data]).find(areRows);
  return rows?.map((row) => Object.fromEntries(row.map((cell, at) => [`part${at + 1}`, cell])));
}

function areRows(list: Json | undefined): list is Json[][] {
  if (!Array.isArray(list) || !Array.isArray(list[0])) return false;
  const width = list[0].length;
  const isCell = (cell: Json) => cell === null || typeof cell !== "object" || isNumber(cell);
  const isRow = (row: Json) => Array.isArray(row) && row.length === width && row.every(isCell);
  return width > 1 && width <= MAX_LINE_FIELDS && list.every(isRow);
}
