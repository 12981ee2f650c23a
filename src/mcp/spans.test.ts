import fc from "fast-check";
import { expect, test } from "vitest";
import { runs } from "../../test/support/fuzz.ts";
import { appending, removing, rootSpan, splice, textAt } from "./spans.ts";

const members = fc.array(fc.tuple(fc.constantFrom("a", "b", '"}', "\\", "é"), fc.json()), { maxLength: 6 });
const space = fc.constantFrom("", " ", "\r\n\t");
const written = fc.tuple(members, space).map(([pairs, gap]) => {
  const inside = pairs.map(([key, value]) => `${gap}${JSON.stringify(key)}${gap}:${gap}${value}${gap}`).join(",");
  return { pairs, json: Buffer.from(`${gap}{${inside || gap}}${gap}`) };
});

test("a member's text is found as it was written, and the last of two counts", () => {
  fc.assert(
    fc.property(written, ({ pairs, json }) => {
      for (const [key, value] of new Map(pairs)) expect(textAt(json, [key])).toBe(value);
      expect(textAt(json, ["missing", 0])).toBeUndefined();
    }),
  );
});

test("adding and removing members gives what the same edit of the parsed value gives", () => {
  fc.assert(
    fc.property(written, ({ json }) => {
      const { a: _, ...others } = JSON.parse(json.toString());
      const added = splice(json, [appending(json, rootSpan(json), '"new":1')]);
      expect(JSON.parse(added.toString())).toEqual({ ...JSON.parse(json.toString()), new: 1 });
      expect(added.toString().replace(/,?"new":1/, "")).toBe(json.toString());
      expect(JSON.parse(splice(json, removing(json, rootSpan(json), "a")).toString())).toEqual(others);
    }),
    runs(500),
  );
});
