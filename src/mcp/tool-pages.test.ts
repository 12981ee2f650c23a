import { expect, test } from "vitest";
import { ToolPages } from "./tool-pages.ts";

function cursorsAsked(nextAfter: (page: number) => unknown) {
  const pages = new ToolPages();
  const asked = [];
  do asked.push(pages.cursor);
  while (pages.turn({ nextCursor: nextAfter(asked.length - 1) }));
  return asked;
}

test.each([
  [[null], [undefined]],
  [
    ["", "a"],
    [undefined, "", "a"],
  ],
  [
    ["a", "b", "a"],
    [undefined, "a", "b"],
  ],
])("pages with the cursors %j are asked for by %j", (cursors, asked) => {
  expect(cursorsAsked((page) => cursors[page])).toEqual(asked);
});

test("a list without end is read for 100 pages", () => {
  expect(cursorsAsked(String)).toHaveLength(100);
});
