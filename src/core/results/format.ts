import type { Json } from "../json/json.ts";
import type { Line } from "./line.ts";

export interface Parsed {
  data: Json;
  /** Text that is to be read as lines too: what lay around the document, or all of it if it may be no document. */
  rest?: string;
}

/** Reads trimmed text as a document, or declines. It throws only `TooDeep`. */
export type DocumentFormat = (text: string) => Parsed | undefined;

/** Reads lines of text, and gives the members that it adds to the `lines` view. Empty members are dropped. */
export type LineFormat = (lines: Line[]) => Record<string, Json[] | Record<string, Json[]>>;

/** Ends the search of a result that nests deeper than `MAX_DEPTH_LEVELS`. */
export class TooDeep extends Error {}
