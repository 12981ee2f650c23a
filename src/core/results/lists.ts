import { entryOf } from "../../util/collections.ts";
import { bare } from "./fields.ts";
import type { LineFormat } from "./format.ts";
import { isKindTag, isRootedPath, type Line } from "./line.ts";

/** Lists of plain, bulleted and tagged lines. */
export const readLists: LineFormat = (lines) => {
  const bullets: string[] = [];
  const tagged = new Map<string, string[]>();
  for (const { kind, tag, text } of lines) {
    if (kind === "bullet" || kind === "number") bullets.push(bare(text));
    // Padding sets off a further column, such as a size.
    if (isKindTag(tag)) append(tagged, tag, bare(text.split(/\t| {2}(?=\d)/, 1).join("")));
  }
  const plain = blocksOf(lines).flatMap(itemsOf);
  // Kept apart, so that a message in place of an empty list of paths is never taken for one of them.
  const paths = plain.filter(isRootedPath);
  const items = plain.filter((item) => !isRootedPath(item));
  return { items, paths, bullets, tagged: Object.fromEntries(tagged) };
};

/** What stands under each label: the lines below `Label:`, or the values of `Label: a, b`. */
export const readSections: LineFormat = (lines) => {
  const under = new Map<string, string[]>();
  let section: string | undefined;
  for (const { kind, text, field } of lines) {
    if (kind === "heading" || field?.[1] === "") {
      section = field?.[1] === "" ? field[0] : bare(text);
    } else if (kind === "plain" && field) {
      section = undefined;
      if (labelsOneList(field[1])) for (const value of field[1].split(", ")) append(under, field[0], bare(value));
    } else if (section !== undefined && kind !== "break" && !field) {
      append(under, section, bare(text));
    }
  }
  return { under: Object.fromEntries(under) };
};

function append(lists: Map<string, string[]>, key: string, value: string): void {
  entryOf(lists, key, () => []).push(value);
}

function labelsOneList(value: string): boolean {
  return !value.includes(": ") && !/^[[{]/.test(value);
}

/** Runs of lines without a marker. */
function blocksOf(lines: Line[]): Line[][] {
  const blocks: Line[][] = [[]];
  for (const line of lines) {
    if (line.kind === "plain" || line.kind === "long") blocks.at(-1)?.push(line);
    else if (blocks.at(-1)?.length) blocks.push([]);
  }
  return blocks;
}

/** A block is a list unless most lines after the first have labels. A label on a list's first line is its heading. */
function itemsOf(block: Line[]): string[] {
  const isList = !block[0]?.indent && 2 * block.slice(1).filter(({ field }) => field).length <= block.length - 1;
  return block.flatMap(({ text, field }, index) => {
    if (/[:：]$/.test(text) || (field && !isList)) return [];
    return (field && index === 0 ? field[1] : bare(text)) || [];
  });
}
