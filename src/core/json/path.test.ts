import fc from "fast-check";
import { expect, test } from "vitest";
import { runs } from "../../../test/support/fuzz.ts";
import { formatPath, type PathStep, parsePath, select } from "./path.ts";

const step = fc.oneof(
  fc.constantFrom<PathStep>("[*]", ".*"),
  fc.string({ unit: "binary" }).map((field) => ({ field })),
);

test("a path reads back as it was written, whatever its fields are called", () => {
  fc.assert(
    fc.property(fc.array(step), fc.boolean(), (steps, keys) => {
      const path = { root: "$", steps: keys ? [...steps, ".*~" as const] : steps };
      expect(parsePath(formatPath(path))).toEqual(path);
    }),
  );
});

test("any text is a path that formats to an equal path, or is refused", () => {
  fc.assert(
    fc.property(fc.stringMatching(/^\$[.*~[\]"\\a1 ]{0,12}$/), (text) => {
      const path = parsePath(text);
      if (path) expect(parsePath(formatPath(path))).toEqual(path);
    }),
    runs(2000),
  );
  expect(["", "$.", "$[0]", "$.a b", "$.*~.a", '$["\\x"]'].map(parsePath)).toEqual(Array(6).fill(undefined));
});

test.each([
  ["$.items[*].id", [1, 2]],
  ["$.cards.*~", ["c1", "c2"]],
  ["$.cards.*.kind", ["red", "blue"]],
  ["$.items.id", []],
  ["$.constructor", []],
])("%s selects %j", (text, values) => {
  const tree = { items: [{ id: 1 }, { id: 2 }, {}], cards: { c1: { kind: "red" }, c2: { kind: "blue" } } };
  expect(select(tree, parsePath(text).steps, 10).map(({ value }) => value)).toEqual(values);
});
