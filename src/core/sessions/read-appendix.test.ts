import fc from "fast-check";
import { expect, test } from "vitest";
import { APPENDIX_KEY, APPENDIX_MARKER, appendixText } from "./appendix.ts";
import { takeOffAppendix } from "./read-appendix.ts";

const text = fc.array(fc.oneof(fc.string(), fc.json({ maxDepth: 1 }))).map((lines) => lines.join("\n"));
const args = fc.dictionary(fc.stringMatching(/^[a-z]+$/), fc.oneof(fc.string({ unit: "binary" }), fc.integer()), {
  noNullPrototype: true,
});
const lookup = fc.record({ call: fc.record({ tool: fc.stringMatching(/^[\w./-]+$/), args }), text });

test("any lookups come off a result as they went on, in its text or its structure", () => {
  fc.assert(
    fc.property(text, fc.array(lookup, { minLength: 1 }), (own, added) => {
      const lookups = added.map(({ call, text }) => ({ ...call, result: { text, failed: false }, delivered: true }));
      const inText = takeOffAppendix({ text: `${own}\n${appendixText(added)}`, failed: false });
      expect(inText).toEqual({ result: { text: own, failed: false }, lookups });
      const structure = JSON.stringify({ own, [APPENDIX_KEY]: appendixText(added) });
      const inStructure = takeOffAppendix({ text: structure, failed: false });
      expect(inStructure).toEqual({ result: { text: JSON.stringify({ own }), failed: false }, lookups });
    }),
  );
});

test("a result that only quotes the marker stays whole", () => {
  fc.assert(
    fc.property(text, text, (before, after) => {
      const result = { text: before + APPENDIX_MARKER + after, failed: false };
      expect(takeOffAppendix(result)).toEqual({ result, lookups: [] });
    }),
  );
});
