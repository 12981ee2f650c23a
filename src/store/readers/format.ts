import type { Episode } from "../../episode/episode.ts";
import type { Json } from "../../episode/json.ts";

/** One JSON value of a file: a line, a whole document, or an item of a document's long list. */
export interface FileRecord {
  /** Undefined for a line that is not JSON. */
  value: Json | undefined;
  line: number;
  /** For an item of a top-level array: which of the file's arrays it is in, counted from 1. */
  array?: number;
}

export interface ReadContext {
  /** The file's name without folder or extensions, for episodes that have no id of their own. */
  name: string;
  /** The MCP server whose calls are wanted, where a file holds those of several. */
  server?: string | undefined;
  /** Reports a record that is left out while the rest of the file is read. */
  skip(damage: Damage): void;
}

/** A kind of file that holds sessions. */
export interface Format {
  /** As it appears in reports. */
  id: string;
  /** As it appears in messages, in the plural. */
  title: string;
  /** Whether a record near the start of a file shows it to be of this format. */
  recognises(value: Json): boolean;
  /** Throws `Damage` to give up on the file. */
  read(records: AsyncIterable<FileRecord>, context: ReadContext): AsyncIterable<Episode>;
}

/** What is wrong with a file at one of its lines, in words that follow "line 3". */
export class Damage extends Error {
  readonly line: number;

  constructor(line: number, problem: string) {
    super(`line ${line} ${problem}`);
    this.line = line;
  }
}

export const notJson = (line: number): Damage => new Damage(line, "is not JSON");
