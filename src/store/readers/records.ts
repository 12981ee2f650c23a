import { tryParseJson } from "../../episode/json.ts";
import { streamLines } from "../text-file.ts";
import type { FileRecord } from "./format.ts";

/** Streams the JSON values of a file. A torn last line is a normal end. */
export async function* streamRecords(path: string): AsyncGenerator<FileRecord> {
  for await (const { text, number, ended } of streamLines(path)) {
    const value = tryParseJson(text);
    if (value !== undefined || ended) yield { value, line: number };
  }
}
