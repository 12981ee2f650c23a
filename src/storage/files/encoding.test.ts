import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { chunkDecoder } from "./encoding.ts";

function decodeInPieces(bytes: Buffer, size: number, onLoss: () => void): string {
  const decode = chunkDecoder(bytes, onLoss);
  let text = "";
  for (let at = 0; at < bytes.length; at += size) text += decode(bytes.subarray(at, at + size));
  return text;
}

const size = fc.integer({ min: 1, max: 9 });

test("any lines read the same in any encoding and any pieces, with or without a mark before each", () => {
  const char = fc.constantFrom("a", "é", "窖", "😀", "\uFFFD", "\uFEFF", "\r");
  const line = fc.record({ text: fc.string({ unit: char }).map((text) => `{${text}\n`), isMarked: fc.boolean() });
  const encode = fc.constantFrom<(text: string) => Buffer>(
    (text) => Buffer.from(text),
    (text) => Buffer.from(text.replace(/^\uFEFF?/, "\uFEFF"), "utf16le"),
    (text) => Buffer.from(text.replace(/^\uFEFF?/, "\uFEFF"), "utf16le").swap16(),
  );
  fc.assert(
    fc.property(fc.array(line), encode, size, (lines, encode, size) => {
      const bytes = encode(lines.map(({ text, isMarked }) => (isMarked ? `\uFEFF${text}` : text)).join(""));
      expect(decodeInPieces(bytes, size, expect.fail)).toBe(lines.map(({ text }) => text).join(""));
    }),
  );
});

test("a legacy code page is reported once, and a character that the end has cut is not", () => {
  fc.assert(
    fc.property(size, (size) => {
      const onLoss = vi.fn();
      decodeInPieces(Buffer.from('{"a":"窖').subarray(0, -1), size, onLoss);
      expect(onLoss).not.toHaveBeenCalled();
      decodeInPieces(Buffer.from('{"Zoë":"née"}', "latin1"), size, onLoss);
      expect(onLoss).toHaveBeenCalledOnce();
    }),
  );
});
