import { MAX_DEPTH_LEVELS } from "../json/depth.ts";
import { endOfQuoted } from "../json/json.ts";
import { TooDeep } from "./format.ts";
import { MAX_VIEW_VALUES } from "./limits.ts";

const CLOSERS: Record<string, string> = { "[": "]", "{": "}", "(": ")" };

/** Whether the text starts and ends as a list or an object does. */
export function isBracketed(text: string): boolean {
  return (text[0] === "{" && text.endsWith("}")) || (text[0] === "[" && text.endsWith("]"));
}

/**
 * Finds the end of the JSON or Python value that opens at `start`, so that no parser is given unbounded work.
 * Past `maxValues`, `source` is cut after a whole value and closed, and `end` is the end of the text.
 */
export function bracketed(text: string, start: number, maxValues = MAX_VIEW_VALUES) {
  const open: string[] = [];
  const marks = /["',()[\]{}]/g;
  marks.lastIndex = start;
  let values = 0;
  // Only a comma is a place to cut, so text without any has a limit of its own.
  for (let steps = 0; steps < 8 * MAX_VIEW_VALUES && marks.test(text); steps++) {
    const at = marks.lastIndex - 1;
    const mark = text.charAt(at);
    const closer = CLOSERS[mark];
    if (closer) {
      values++;
      if (open.push(closer) > MAX_DEPTH_LEVELS) throw new TooDeep();
    } else if (mark === ",") {
      if (++values < maxValues) continue;
      return { source: text.slice(start, at) + open.reverse().join(""), end: text.length, values };
    } else if (mark === '"' || mark === "'") {
      const end = endOfQuoted(text, at);
      if (end < 0) break;
      marks.lastIndex = end;
    } else if (open.pop() !== mark) {
      break;
    } else if (open.length === 0) {
      return { source: text.slice(start, at + 1), end: at + 1, values };
    }
  }
  return undefined;
}
