import fc from "fast-check";
import { expect, test } from "vitest";
import { viewsOf } from "./views.ts";

const linesOf = (text: string): any => viewsOf({ text, failed: false }).lines;

// Names, numbers and redacted values must all land in the same places.
const value = fc.oneof(
  fc.stringMatching(/^[A-Za-zé京][a-z'&.]{0,6}[a-z]( [A-Z][a-z]{1,5}){0,2}$/),
  fc.stringMatching(/^h_[0-9a-f]{12}$/),
  fc.stringMatching(/^\d{1,20}$/),
);
const values = fc.array(value, { minLength: 1, maxLength: 5 });
const pairs = fc.array(fc.tuple(value, value), { minLength: 1, maxLength: 5 });
const ending = fc.constantFrom("\n", "\r\n");

test.each<[string, (item: string, index: number) => string, string, (lines: any) => unknown]>([
  ["plain lines", (item) => item, "", (lines) => lines.items],
  ["a heading with the first item", (item) => item, "Things in Paris: ", (lines) => lines.items],
  ["a heading above", (item) => item, "Found 3 things:\n", (lines) => lines.items],
  ["bullets", (item) => `- ${item}`, "Some things\n", (lines) => lines.bullets],
  ["bullets under a label", (item) => `  * \`${item}\``, "Others:\n- x\nThings:\n", (lines) => lines.under.Things],
  ["numbers", (item, index) => `${index + 1}. **${item}**`, "", (lines) => lines.bullets],
  ["tags", (item) => `[FILE] ${item}\n[DIR] other`, "", (lines) => lines.tagged.FILE],
  ["tags with a padded column", (item) => `[FILE] ${item}    12 B`, "", (lines) => lines.tagged.FILE],
  ["symbols", (item) => `📄 ${item}\n📁 other`, "", (lines) => lines.tagged["📄"]],
  ["paths", (item) => `/r/${item}`, "", (lines) => lines.paths.map((path: string) => path.slice(3))],
])("a list of any length reads back from %s", (_, write, heading, pick) => {
  fc.assert(
    fc.property(values, ending, (items, end) => {
      expect(pick(linesOf((heading + items.map(write).join("\n")).replaceAll("\n", end)))).toEqual(items);
    }),
  );
});

test.each<[string, string, (a: string, b: string) => string, string, string[]]>([
  ["blocks", "", (a, b) => `Name: ${a}\nItem ID: ${b}\n`, "records", ["Name", "Item ID"]],
  ["blocks with no gap", "", (a, b) => `Name: ${a}\nId: ${b}`, "records", ["Name", "Id"]],
  ["one line each", "", (a, b) => `Name: ${a}, Id: ${b}`, "records", ["Name", "Id"]],
  ["wide colons", "", (a, b) => `名：${a}，号：${b}`, "records", ["名", "号"]],
  ["assignments", "", (a, b) => `name="${a}" id="${b}"`, "records", ["name", "id"]],
  ["bold labels", "", (a, b) => `- **Name:** ${a}\n- **Id**: ${b}`, "records", ["Name", "Id"]],
  ["headings", "", (a, b) => `## ${a}\n\n- Id: ${b}\n`, "records", ["part1", "Id"]],
  ["numbered titles", "", (a, b) => `1. ${a}\n   A description\n   Id: ${b}`, "records", ["part1", "Id"]],
  ["asides", "Found:\n", (a, b) => `- ${a} (id: ${b})`, "records", ["part1", "id"]],
  ["dashes", "", (a, b) => `${a} - ${b}`, "records", ["part1", "part2"]],
  ["a Markdown table", "Found\n\n| A | B |\n|:--|--:|\n", (a, b) => `| ${a} | ${b} |`, "rows", ["A", "B"]],
  ["a drawn table", "+---+---+\n| A | B |\n+---+---+\n", (a, b) => `| ${a} | ${b} |\n+---+---+`, "rows", ["A", "B"]],
  ["a table without borders", " A | B\n---+---\n", (a, b) => ` ${a} | ${b}`, "rows", ["A", "B"]],
  ["CSV", "A,B\n", (a, b) => `${a},${b}`, "csv", ["A", "B"]],
  ["TSV", "Found some\nA\tB\n", (a, b) => `${a}\t${b}`, "csv", ["A", "B"]],
])("records of any number read back from %s", (_, heading, write, member, [first, second]) => {
  fc.assert(
    fc.property(pairs, (items) => {
      const text = heading + items.map(([a, b]) => write(a, b)).join("\n");
      expect(linesOf(text)[member]).toEqual(items.map(([a, b]) => ({ [first]: a, [second]: b })));
    }),
  );
});

test("a quoted CSV cell holds anything", () => {
  const cell = fc.string({ unit: fc.constantFrom(...'ab ,"\n;') });
  fc.assert(
    fc.property(fc.array(fc.tuple(cell, cell), { minLength: 1 }), (rows) => {
      const text = rows.map((cells) => cells.map((item) => `"${item.replaceAll('"', '""')}"`).join(",")).join("\n");
      expect(linesOf(`a,b\n${text}`).csv).toEqual(rows.map(([a, b]) => ({ a, b })));
    }),
  );
});

test("a stray quote in a CSV cell costs no other row", () => {
  expect(linesOf('a,b\n1,"x\n2,y').csv).toEqual([
    { a: "1", b: '"x' },
    { a: "2", b: "y" },
  ]);
});

test("a message in place of an empty list of paths is not among the paths", () => {
  expect(linesOf("No matches found")).toEqual({ items: ["No matches found"] });
  expect(linesOf("/r/b c.md")).toEqual({ paths: ["/r/b c.md"] });
});

test.each(["a: b.txt", "a - b (1).txt", "a  b.txt", "[x] y", "1. z"])("the name %j stays whole", (name) => {
  expect(linesOf(`[FILE] ${name}\n[DIR] d`).tagged).toEqual({ FILE: [name], DIR: ["d"] });
});

test("a colon in one item leaves the list a list", () => {
  expect(linesOf("Films: One\nTwo: The Return\nThree").items).toEqual(["One", "Two: The Return", "Three"]);
});

test("a heading with nothing after it gives no item", () => {
  expect(linesOf("Things in Paris: \n")).toBeUndefined();
});

test("text that stops being YAML keeps its paths", () => {
  for (const title of ["Plain", "Part 2: more", "Fix #12", "@ann wrote", "[draft] x"]) {
    expect(linesOf(`Id: 7\nTitle: ${title}`).records).toMatchObject([{ Id: "7", Title: title }]);
  }
});

test("a Markdown link gives its text and its target", () => {
  expect(linesOf("- [Guide](docs/a.md): how to").records).toEqual([
    { part1: "Guide", link: "docs/a.md", part2: "how to" },
  ]);
  expect(linesOf("|Page|N|\n|-|-|\n|[Guide](a.md)|1 \\| 2|").rows).toEqual([
    { Page: "Guide", "Page link": "a.md", N: "1 | 2" },
  ]);
});

test("a tag that is data is a field, and a label's values are a list", () => {
  expect(linesOf("[42] First").records).toEqual([{ tag: "42", part1: "First" }]);
  expect(linesOf("Tags: a, b\nOwner: Ann (id: 7)")).toMatchObject({
    under: { Tags: ["a", "b"] },
    records: [{ Tags: "a, b", "Owner part1": "Ann", "Owner id": "7" }],
  });
});
