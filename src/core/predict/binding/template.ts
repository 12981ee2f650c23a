// A value that is put into a query must stay a value there.
import type { TemplateSource } from "../../flows/format.ts";
import { isNumber, type Json } from "../../json/json.ts";

const MAX_TEMPLATE_CHARS = 300;
/** Words joined by marks that no query language reads as an operator inside a word. */
const WORD = String.raw`[\p{L}\p{N}][\p{L}\p{N}\p{M}_]*(?:[-.@/][\p{L}\p{N}][\p{L}\p{N}\p{M}_]*)*`;
const BARE = new RegExp(`^${WORD}$`, "u");
const QUOTED = new RegExp(`^${WORD}(?: ${WORD})*$`, "u");
const PIECE = new RegExp(`((?<=')${WORD}(?: ${WORD})+(?=')|(?<=")${WORD}(?: ${WORD})+(?=")|${WORD})`, "u");
const KEYWORD = /^(?:and|or|not|in|is|to|like|near|null|true|false|eq|ne|gt|ge|lt|le)$/i;

/** A text cut into what could be values, at the odd places, and what lies between them. */
export const cutUp = (value: Json): string[] =>
  typeof value === "string" && value.length <= MAX_TEMPLATE_CHARS ? value.split(PIECE) : [];

export const piecesOf = (value: Json): string[] => cutUp(value).filter((_, i) => i % 2 === 1);

/** Whether a value can stand at this place of a template without changing what the rest means. Nothing is escaped. */
export function fitsHole(value: Json, template: TemplateSource["template"], place: number): boolean {
  if (typeof value !== "string" && !isNumber(value)) return false;
  const text = String(value);
  if (text.length > MAX_TEMPLATE_CHARS) return false;
  const [before = "", after = ""] = [template[place - 1], template[place + 1]].map((part) =>
    typeof part === "string" ? part : "",
  );
  const quote = /['"]$/.exec(before)?.[0];
  if (quote && after.startsWith(quote) && leavesOpen(template.slice(0, place), quote)) return QUOTED.test(text);
  // A mark next to the hole divides this template, so the value may not hold it.
  const divides = [before.at(-1), after.at(0)].some((mark) => mark && text.includes(mark));
  return BARE.test(text) && !KEYWORD.test(text) && !divides;
}

/** Whether the fixed text of these parts holds an odd number of this quotation mark. */
function leavesOpen(parts: TemplateSource["template"], quote: string): boolean {
  const fixed = parts.filter((part) => typeof part === "string").join("");
  return [...fixed].filter((mark) => mark === quote).length % 2 === 1;
}
