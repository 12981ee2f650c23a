import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { runs } from "../../../test/support/fuzz.ts";
import { MAX_DEPTH_LEVELS } from "../json/depth.ts";
import { isJsonObject } from "../json/json.ts";
import { MAX_RESULT_BYTES, MAX_TEXT_CHARS, MAX_TEXT_LINES, MAX_VIEW_VALUES } from "./limits.ts";
import { viewsOf } from "./views.ts";

const views = (text: string, more = {}): any => viewsOf({ text, failed: false, ...more });

function sizeOf(tree: any): number {
  const children: any[] = Array.isArray(tree) || isJsonObject(tree) ? Object.values(tree) : [];
  return children.reduce((sum, child) => sum + sizeOf(child), 1);
}

test.each(["12345", "007", "1e5", "abc-1", "h_0123456789ab", "true"])("the bare id %s is a line", (id) => {
  expect(views(id).lines).toEqual({ items: [id] });
  expect(views(`"${id}"`).lines).toEqual({ items: [id] });
});

test("structured content is a view only where it adds to the text", () => {
  expect(views("[FILE] a", { structured: { content: "[FILE] a" } }).structured).toBeUndefined();
  expect(views('{"a":1,"b":2}', { structured: { b: 2, a: 1 } }).structured).toBeUndefined();
  expect(views("[1]", { structured: { all: [1] } })).toEqual({ data: [1], structured: { all: [1] } });
  expect(views("Done", { structured: { id: 1 } })).toEqual({ lines: { items: ["Done"] }, structured: { id: 1 } });
});

test("resource links are kept, and the result is not changed", () => {
  const structured = Object.freeze({ a: 1, inner: Object.freeze(["[1]"]) });
  expect(views("", { structured, resources: ["file:///a"] })).toEqual({
    structured: { a: 1, inner: [[1]] },
    resources: ["file:///a"],
  });
});

test("no text throws, and the same text always gives the same views", () => {
  const marks = [
    ..."[]{}()'\"\\,:|-#*&!=<>\t\n ",
    "\n",
    ": ",
    "- ",
    "```",
    "\n```\n",
    "---",
    "a",
    "1.0",
    "f(",
    "www.a",
  ];
  const text = fc.oneof(fc.string({ unit: fc.constantFrom(...marks), maxLength: 40 }), fc.string({ unit: "binary" }));
  fc.assert(
    fc.property(text, (item) => {
      expect(views(item)).toEqual(views(item));
    }),
    runs(3000),
  );
});

describe("limits", () => {
  test("size is counted in bytes", () => {
    expect(views(`{"pad":"${"a".repeat(MAX_RESULT_BYTES - 19)}","id":1.0}`).data.id.digits).toBe("1.0");
    expect(views(`{"pad":"${"é".repeat(MAX_RESULT_BYTES / 2)}","id":1}`)).toEqual({});
  });

  test.each<[string, (levels: number) => string]>([
    ["JSON", (levels) => `${"[".repeat(levels)}1${"]".repeat(levels)}`],
    ["Python", (levels) => `${"[".repeat(levels)}'a'${"]".repeat(levels)}`],
    ["YAML", (levels) => `${"- ".repeat(levels)}a`],
  ])("%s that nests too deep gives nothing", (_, nested) => {
    expect(sizeOf(views(nested(MAX_DEPTH_LEVELS)).data)).toBe(MAX_DEPTH_LEVELS + 1);
    expect(views(nested(MAX_DEPTH_LEVELS + 1))).toEqual({});
    expect(views(nested(100_000)).data).toBeUndefined();
  });

  test.each([
    ["JSON", `[${'{"id":"abc"},'.repeat(100_000)}0]`],
    ["JSON Lines", '{"id":"abc"}\n'.repeat(100_000)],
    ["Python", `[${"{'id': 'abc'}, ".repeat(50_000)}0]`],
    ["YAML", "- id: abc\n".repeat(100_000)],
  ])("a long list in %s keeps its start and its paths", (_, text) => {
    const { data } = views(text);
    expect(data.slice(0, 500)).toEqual(Array(500).fill({ id: "abc" }));
    expect(sizeOf(data)).toBeLessThanOrEqual(MAX_VIEW_VALUES);
  });

  test("long YAML is cut between records", () => {
    const { data } = views(`- tags:\n${"  - a\n".repeat(40)}  id: 1\n`.repeat(1000));
    expect(data.at(-1)).toEqual({ tags: Array(40).fill("a"), id: 1 });
  });

  test("YAML aliases cannot multiply past the limit", () => {
    const levels = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`);
    expect(sizeOf(views(`a0: &a0 x\n${levels.join("\n")}`).data)).toBe(MAX_VIEW_VALUES);
  });

  test("long text is cut between lines, never inside a value", () => {
    expect(views("a\n".repeat(1_000_000)).lines.items).toHaveLength(MAX_TEXT_LINES);
    const path = `/${"a".repeat(998)}`;
    const { lines, tokens } = views(`${path}\n`.repeat(MAX_TEXT_CHARS / 500));
    expect(new Set([...lines.paths, ...tokens.paths])).toEqual(new Set([path]));
  });
});

test("rows without keys are records too, and the document stays as it is", () => {
  const views = (text: string) => viewsOf({ text, failed: false });
  const ann = { part1: 7, part2: "Ann" };
  expect(views("[(7, 'Ann'), (8, None)]").lines).toEqual({ rows: [ann, { part1: 8, part2: null }] });
  const table = { columns: ["id", "name"], values: [[7, "Ann"]] };
  expect(views(JSON.stringify(table))).toEqual({ data: table, lines: { rows: [ann] } });
  for (const text of ["[[7],[8]]", '[[7,"Ann"],[8]]', '[[7,{"a":1}]]']) expect(views(text).lines).toBeUndefined();
});
