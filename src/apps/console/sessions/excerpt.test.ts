import fc from "fast-check";
import { expect, test } from "vitest";
import { excerptOf } from "./excerpt.ts";

const marked = (text: string, ...values: string[]) => {
  const excerpt = excerptOf(text, values);
  return excerpt.marks.map(([start, end]) => excerpt.text.slice(start, end));
};

test("JSON is indented, and keeps its digits and the order of its keys", () => {
  expect(excerptOf('{"b":9007199254740993,"1":1.0}').text).toBe('{\n  "b": 9007199254740993,\n  "1": 1.0\n}');
});

test("any JSON is laid out as JSON.stringify would", () => {
  fc.assert(
    fc.property(fc.array(fc.jsonValue({ maxDepth: 5 })), (value) => {
      expect(excerptOf(JSON.stringify(value)).text).toBe(JSON.stringify(value, null, 2));
    }),
  );
});

test("JSON that nests deep grows no more than in proportion", () => {
  const deep = "[".repeat(3000) + "]".repeat(3000);
  const { text, omittedChars } = excerptOf(deep);
  expect(text.length + omittedChars).toBeLessThan(50 * deep.length);
});

test("a value is marked where it stands on its own", () => {
  expect(excerptOf("id 12, not 3125", ["12"]).marks).toEqual([[3, 5]]);
  expect(marked('["a.b","a.b c","axb"]', "a.b")).toEqual(["a.b"]);
  expect(marked("[FILE] notes.txt", "/docs/notes.txt")).toEqual(["notes.txt"]);
  expect(marked('{"name": "Jos\\u00e9"}', "José")).toEqual(["Jos\\u00e9"]);
});

test("a long text is cut around its mark", () => {
  const text = `${"x ".repeat(200_000)}needle`;
  const excerpt = excerptOf(text, ["needle"]);
  expect([marked(text, "needle"), excerpt.text.length + excerpt.omittedChars]).toEqual([["needle"], text.length]);
});

test("any string of a JSON list is found, and marks never overlap", () => {
  fc.assert(
    fc.property(fc.array(fc.string({ minLength: 1 }), { minLength: 1 }), (values) => {
      const text = JSON.stringify(values);
      expect(marked(text, values[0])).toContain(JSON.stringify(values[0]).slice(1, -1));
      const ends = excerptOf(text, values).marks.flat();
      expect(ends).toEqual(ends.toSorted((a, b) => a - b));
    }),
  );
});
