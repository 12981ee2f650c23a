import fc from "fast-check";
import { expect, test } from "vitest";
import { LineSplitter, singleLine } from "./lines.ts";
import { OversizedMessage } from "./oversized.ts";

test("lines within the limit come whole, longer ones in pieces, and no byte is lost", () => {
  const chunks = fc.array(fc.string({ unit: fc.constantFrom("a", "b", "c", "\n"), maxLength: 9 }));
  fc.assert(
    fc.property(chunks, (texts) => {
      const seen: [string, string][] = [];
      let pieces = "";
      const splitter = new LineSplitter(
        {
          frame: ({ bytes }) => seen.push(["frame", String(bytes)]),
          piece: (bytes, last) => {
            pieces += bytes;
            if (last) [seen[seen.length], pieces] = [["pieces", pieces], ""];
          },
        },
        4,
      );
      for (const text of texts) splitter.push(Buffer.from(text));
      splitter.end();
      const lines = texts.join("").match(/[^\n]*\n|[^\n]+/g) ?? [];
      expect(seen).toEqual(lines.map((line) => [line.trim().length > 4 ? "pieces" : "frame", line]));
    }),
  );
});

test("a body with line breaks becomes one line", () => {
  expect(String(singleLine(Buffer.from('{\r\n"a":\n1}\r\n')))).toBe('{  "a": 1}');
});

test.each([
  ['{"jsonrpc":"2.0","id":7,"result":{"id":1,"a":"…"}}', "7", true],
  ['{"result":{"id":1,"a":"…"},"jsonrpc":"2.0","id":"x\\"y"}\r\n', '"x\\"y"', true],
  ['{"method":"tools/call","params":{"a":"…","id":1},"id":2,"jsonrpc":"2.0"}', "2", false],
  ['{"method":"notifications/message","params":{"a":"…","id":1}}', undefined, false],
])("the id of an unread message is found at either end: %s", (text, id, isResponse) => {
  const message = new OversizedMessage();
  for (const piece of text.replace("…", "x".repeat(2000)).match(/.{1,7}/gs) ?? []) message.add(Buffer.from(piece));
  expect([message.id, message.isResponse]).toEqual([id, isResponse]);
});
