import { diffInWords } from "../../core/review/diff-text.ts";
import type { Replaced } from "../../storage/formats/save-flow.ts";

/** The lines to add to the report of a command that wrote a flow. */
export function replacedInWords(replaced: Replaced | undefined): string[] {
  if (!replaced) return [];
  const { previous, diff } = replaced;
  return diff
    ? ["", `The previous flow is kept as ${previous}. ${diffInWords(diff)}`]
    : ["", `The file that was there is not a flow that stretto can use. It is kept as ${previous}.`];
}
