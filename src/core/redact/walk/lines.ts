import { isJsonObject, isNumber, type Json } from "../../json/json.ts";
import { viewsOf } from "../../results/views.ts";
import { childPlace, type Place, type Visitor } from "./visitor.ts";

/** The punctuation by which the parsers take a line further apart. */
const LAYOUT = /[:,;] |[|\t=()[\]*`"：，]|\s[-–—·•→]\s|\s\s|^'|\s'/;
const MAX_FIELD_WORDS = 8;
const MAX_ITEM_WORDS = 5;

/**
 * Whether a piece of a text result is one value, to be hashed whole. A sentence, or a piece that the parsers take
 * further apart, is running text: hashed whole, it would hide the values in it.
 */
export function isOneValue(text: string, labelled: boolean): boolean {
  const words = text.trim().split(" ");
  if (words.length === 1) return !/[|\t=,;]/.test(text) || text.includes("://");
  if (LAYOUT.test(text)) return false;
  if (labelled) return words.length <= MAX_FIELD_WORDS || !/[\d_@/]/.test(text);
  return words.length <= MAX_ITEM_WORDS && !/[\d_@/]/.test(text);
}

/** Tells the visitor of the values that the learner would find in a text result, each under its label. */
export function surveyLines(text: string, root: Place, visitor: Visitor): void {
  if (!visitor.found) return;
  const survey = (tree: Json, place: Place, labelled: boolean): void => {
    if (Array.isArray(tree)) {
      for (const item of tree) survey(item, place, labelled);
    } else if (isJsonObject(tree)) {
      for (const [key, member] of Object.entries(tree)) {
        // The parser numbers the parts of a line that have no label.
        const isLabel = !/\bpart\d+$/.test(key);
        survey(member, isLabel ? childPlace(place, key) : place, isLabel);
      }
    } else if (typeof tree === "string" && !isOneValue(tree, labelled)) {
      if (place !== root) visitor.prose(tree, place);
    } else if (typeof tree === "string" || isNumber(tree)) {
      visitor.found?.(String(tree), isNumber(tree), place);
    }
  };
  const { lines = null, tokens = null, links = [] } = viewsOf({ text, failed: false });
  for (const view of [lines, tokens]) if (isJsonObject(view)) survey(Object.values(view), root, false);
  survey(links, root, false);
}
