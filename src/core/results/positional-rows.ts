import { isJsonObject, isNumber, type Json, type JsonObject } from "../json/json.ts";
import { MAX_LINE_FIELDS } from "./limits.ts";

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
