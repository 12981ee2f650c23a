import fc from "fast-check";
import { expect, test } from "vitest";
import { OversizedMessage } from "./oversized.ts";

test("a message's own id is found at either end, in any order of members and any pieces", () => {
  const id = fc.oneof(fc.integer(), fc.string({ unit: "grapheme", maxLength: 12 }));
  const order = fc.shuffledSubarray(["jsonrpc", "id", "result"], { minLength: 3 });
  fc.assert(
    fc.property(id, order, fc.jsonValue(), fc.integer({ min: 1, max: 700 }), (id, order, bulk, size) => {
      const members = {
        jsonrpc: "2.0",
        id,
        result: { id: "first", bulk, pad: "x".repeat(2000), last: { n: 1, id: 0.5 } },
      };
      const bytes = Buffer.from(JSON.stringify(Object.fromEntries(order.map((key) => [key, members[key]]))));
      const message = new OversizedMessage();
      for (let at = 0; at < bytes.length; at += size) message.add(bytes.subarray(at, at + size));
      expect([message.id, message.isResponse]).toEqual([JSON.stringify(id), true]);
    }),
  );
});
