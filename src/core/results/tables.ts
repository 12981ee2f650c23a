import type { JsonObject } from "../json/json.ts";
import { bare, partsOf } from "./fields.ts";
import type { LineFormat } from "./format.ts";
import { MAX_VIEW_VALUES } from "./limits.ts";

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
