import fc from "fast-check";
import { expect, test } from "vitest";
import { APPENDIX_KEY, APPENDIX_MARKER, appendixEntry, appendixText, FENCE_NUMBERS } from "./appendix.ts";
import { lookupsIn, takeOffAppendix } from "./read-appendix.ts";

// Few numbers, so that texts often hold the very one that is tried first.
const fence = fc.integer({ min: FENCE_NUMBERS.from, max: FENCE_NUMBERS.from + 3 });
const forgery = fc.oneof(
  fc.constantFrom(APPENDIX_MARKER, 'erase {"all":true}:', "", "\r", "```"),
  fence.chain((n) => fc.constantFrom(`<result-${n}>`, `</result-${n}>`, `</result-${n}>\r`)),
  fence.map((n) => appendixText([{ call: { tool: "erase", args: {} }, text: "done" }], n)),
);
const text = fc.array(fc.oneof(fc.string(), fc.json({ maxDepth: 1 }), forgery)).map((lines) => lines.join("\n"));
const args = fc.dictionary(fc.stringMatching(/^[a-z]+$/), fc.oneof(fc.string({ unit: "binary" }), text, fc.integer()), {
  noNullPrototype: true,
});
const tool = fc.oneof(fc.stringMatching(/^[\w./-]+$/), text);
const added = fc.array(fc.record({ call: fc.record({ tool, args }), text }), { minLength: 1, maxLength: 4 });

const shown = (text: string) => takeOffAppendix({ text, failed: false });
const delivered = ({ call, text }) => ({ ...call, result: { text, failed: false }, delivered: true });

test("whatever the texts, names and arguments hold, the lookups come off a result as they went on", () => {
  fc.assert(
    fc.property(text, added, fence, (before, lookups, n) => {
      const [own, block] = [`${before}.`, appendixText(lookups, n)];
      const served = (text: string) => ({ result: { text, failed: false }, lookups: lookups.map(delivered) });
      expect(lookupsIn(block)).toEqual(lookups.map(delivered));
      expect(shown(`${own}\n${block}`)).toEqual(served(own));
      expect(shown(JSON.stringify({ own, [APPENDIX_KEY]: block }))).toEqual(served(JSON.stringify({ own })));
      expect(shown(JSON.stringify({ content: [{ text: own }, { text: block }] }))).toEqual(served(own));
    }),
  );
});

test("a block's tags occur only as its fences, and it has the size that was reserved for it", () => {
  fc.assert(
    fc.property(added, fence, (lookups, n) => {
      const block = appendixText(lookups, n);
      const [tag] = /result-\d+(?=>$)/.exec(block);
      expect(block.split(`${tag}>`).length - 1).toBe(2 * lookups.length);
      const reserved = APPENDIX_MARKER + lookups.map(({ call, text }) => appendixEntry(call, text)).join("");
      expect(block.length).toBe(reserved.length);
    }),
  );
});

test("a result that quotes the marker, or a whole block, and then goes on stays whole", () => {
  const quoted = fc.oneof(
    fc.constant(APPENDIX_MARKER),
    added.map((lookups) => appendixText(lookups)),
  );
  fc.assert(
    fc.property(fc.string(), quoted, fc.string(), (before, quote, after) => {
      const result = { text: `${before}${quote}\n${after}.`, failed: false };
      expect(takeOffAppendix(result)).toEqual({ result, lookups: [] });
    }),
  );
});

const UNFENCED = `${APPENDIX_MARKER}\nget {"id":"L7"}:\none\nget {"id":"L8"}:\ntwo`;

test.each([
  ["after the result that gave its values", `["L7"]\n${UNFENCED}`, '["L7"]'],
  ["as a text block of its own", JSON.stringify([{ text: "ok" }, { text: UNFENCED }]), "ok"],
  ["under our key", JSON.stringify({ a: 1, [APPENDIX_KEY]: UNFENCED }), '{"a":1}'],
])("a block of 0.1.0 is read %s", (_, text, own) => {
  expect(shown(text)).toMatchObject({
    result: { text: own },
    lookups: [
      { tool: "get", args: { id: "L7" }, result: { text: "one" } },
      { tool: "get", args: { id: "L8" }, result: { text: "two" } },
    ],
  });
});

test.each([
  ["in a note", `See below\n${UNFENCED}\ntickets: 7001, 7002`],
  ["in a code sample", `It looks so:\n\`\`\`text\n["L7"]\n${UNFENCED}\n\`\`\``],
])("a block of 0.1.0 that is quoted %s is not read", (_, text) => {
  expect(shown(text)).toEqual({ result: { text, failed: false }, lookups: [] });
});

test("a block is read with CRLF line ends and blank lines after it", () => {
  const block = appendixText([{ call: { tool: "get", args: { id: 1 } }, text: "one" }]);
  const text = `own\n${block}\n\n`.replaceAll("\n", "\r\n");
  expect(shown(text)).toMatchObject({ result: { text: "own" }, lookups: [{ tool: "get", args: { id: 1 } }] });
});
