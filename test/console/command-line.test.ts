import fc from "fast-check";
import { expect, test } from "vitest";
import { shellWord } from "../../src/util/text.ts";
import { splitCommand } from "../../web/lib/command-line.ts";

test("a typed command is split by its quotes, and nothing is expanded", () => {
  expect(splitCommand(String.raw`  run "a b" c\ d C:\bin\x $HOME ''`)).toEqual([
    "run",
    "a b",
    "c d",
    "C:\\bin\\x",
    "$HOME",
    "",
  ]);
});

test.each(['run "a b', "run 'a", String.raw`run "a\"`])("%s has an open quote, and is refused", (line) => {
  expect(() => splitCommand(line)).toThrow("never closed");
});

test("a command that the form shows is saved unchanged", () => {
  fc.assert(
    fc.property(fc.array(fc.string()), (words) => {
      expect(splitCommand(words.map(shellWord).join(" "))).toEqual(words);
    }),
  );
});
