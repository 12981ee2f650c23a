import fc from "fast-check";
import { expect, test } from "vitest";
import { runs } from "../../test/support/fuzz.ts";
import { Frame } from "./frame.ts";
import { isPrompt, mayBePrompt } from "./prompt.ts";

const method = fc.tuple(
  fc.constantFrom('"method"', '"\\u006dethod"'),
  fc.constantFrom('"stretto/prompt"', '"stretto\\/prompt"', '"\\u0073tretto/prompt"'),
);
const other = fc.tuple(
  fc.constantFrom('"id"', '"params"', '"x\\"method"', '"a:result"'),
  fc.constantFrom("1", '"result"', '"\\"method\\":\\"ping"', '{"method":"ping"}', '[{"result":1}]'),
);

test("no start of a prompt is taken for another message", () => {
  const space = fc.constantFrom("", " ", "\t ");
  fc.assert(
    fc.property(fc.array(other, { maxLength: 3 }), method, space, fc.boolean(), (others, own, gap, isBatch) => {
      const message = `{${[...others, own].map(([key, value]) => `${gap}${key}:${gap}${value}`).join(",")}}`;
      const { bytes, messages } = new Frame(isBatch ? `[{"method":"ping"},${message}]` : message);
      expect(messages.some(isPrompt)).toBe(true);
      for (let end = 0; end <= bytes.length; end++) expect(mayBePrompt(bytes.subarray(0, end))).toBe(true);
    }),
    runs(200),
  );
});

test.each([
  '{"method":"tools/call","params":{',
  '{"jsonrpc": "2.0", "id": "a", "method": "t',
  '{"result":',
  '{"jsonrpc":"2.0","id":7,"error":{',
])("%s is known to be no prompt", (start) => {
  expect(mayBePrompt(Buffer.from(start))).toBe(false);
});
