import fc from "fast-check";
import { expect, test } from "vitest";
import { checkProposal } from "./proposal.ts";

const BOOKS = [
  { id: "B-17", title: "Moby Dick", shelf: "north" },
  { id: "B-171", title: "Middlemarch", shelf: "north" },
  { id: "B-20", title: "Emma", shelf: "south" },
];

function check(result: unknown, args: any, agent: string, user = "Yes.") {
  const text = typeof result === "string" ? result : JSON.stringify(result);
  return checkProposal({ tool: "lend", args }, { agent, user }, [
    { tool: "list", args: {}, result: { text, failed: false } },
  ]);
}

test.each([
  ["a list, by id", BOOKS, "Lend B-171?"],
  ["a list, by a label", { books: BOOKS }, "Lend middlemarch, from the north shelf?"],
  ["a list of ids", ["B-17", "B-171"], "Lend b-171?"],
  ["a map", { "B-17": { title: "Moby Dick" }, "B-171": { title: "Middlemarch" } }, "Lend Middlemarch?"],
  ["a table", "| id | title |\n|---|---|\n| B-17 | Moby Dick |\n| B-171 | Middlemarch |", "Lend Middlemarch?"],
])("another record of %s is flagged", (_, result, said) => {
  expect(check(result, { book: "B-17" }, said)).toEqual([{ argument: "book", value: "B-17", named: ["B-171"] }]);
});

test.each([
  ["names the record", "Lend B-17?", "Yes."],
  ["names it by a label, beside another", "Lend Moby Dick, and keep Emma?", "Yes."],
  ["has the user name it", "Lend Emma?", "No, Moby Dick."],
  ["names it by what it shares with a third", "Lend Emma, and one from the north shelf?", "Yes."],
  ["names it by one word", "Lend Emma, and the Moby one?", "Yes."],
  ["names no record", "Lend it?", "Yes."],
])("an exchange that %s raises no flag", (_, agent, user) => {
  expect(check(BOOKS, { book: "B-17" }, agent, user)).toEqual([]);
});

test("an extra id in a list is flagged, but not a replacement for the named record", () => {
  expect(check(BOOKS, { books: ["B-20", "B-17"] }, "Lend Emma?")).toMatchObject([{ value: "B-17" }]);
  expect(check(BOOKS, { old: "B-20", new: "B-17" }, "Swap Emma for the longer one?")).toEqual([]);
});

test("a record that is named in one list is not flagged for a bare list of ids", () => {
  expect(check({ books: BOOKS, onLoan: ["B-17", "B-20"] }, { book: "B-17" }, "Lend Moby Dick, not B-20?")).toEqual([]);
});

test("an id may be named by its last digits", () => {
  expect(check(BOOKS, { book: "B-171" }, "Lend Emma, and the one ending in 171?")).toEqual([]);
});

test("a number is an id only under a name that says so", () => {
  const rows = [1, 2].map((n) => ({ rowId: n, copies: n + 4 }));
  expect(check(rows, { row: 1, copies: 5 }, "Change row 2?")).toEqual([{ argument: "row", value: "1", named: ["2"] }]);
});

test("only a value of the write is ever flagged, whatever the result holds", () => {
  fc.assert(
    fc.property(fc.array(fc.jsonValue()), fc.string(), fc.string(), (noise, id, said) => {
      for (const { value } of check([...noise, id], { id }, said)) expect(value).toBe(id);
    }),
  );
});
