import fc from "fast-check";
import { expect, test } from "vitest";
import { head, tail } from "./clip.ts";

const characters = fc.array(fc.constantFrom("a", " ", "é", "e\u0301", "😀", "🇫🇷", "👩‍👩‍👧", "漢"), { maxLength: 40 });

test("a cut keeps as many whole characters as fit", () => {
  const fitting = (parts: string[], max: number) =>
    parts.filter((_, i) => parts.slice(0, i + 1).join("").length <= max);
  fc.assert(
    fc.property(characters, fc.nat(60), (parts, max) => {
      expect(head(parts.join(""), max)).toBe(fitting(parts, max).join(""));
      expect(tail(parts.join(""), max)).toBe(fitting(parts.toReversed(), max).reverse().join(""));
    }),
  );
});
