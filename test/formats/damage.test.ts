// Whatever is wrong with a file, its reader gives a value or a message, and never a fault of its own.
import { writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { StrettoError } from "../../src/util/errors.ts";
import { runs } from "../support/fuzz.ts";
import { attempt, fileWith } from "./readers.ts";
import { SAMPLES } from "./samples.ts";

/** What JavaScript says when code meets a value that it did not expect. Some readers pass any error on as a warning. */
const OWN_FAULT =
  /Cannot (?:read|set|convert|use 'in'|destructure)|is not (?:a function|iterable)|call stack|Invalid (?:time|array)/;
const SCALAR = /"(?:[^"\\]|\\.)*"|-?\d[\d.e+-]*|true|false|null/g;
const ODD_VALUES = [
  ...["null", "[]", "{}", "[null]", "[[]]", '""', "0", "-1", "1.0", "1e999", "9007199254740993", "true"],
  ...['"__proto__"', '"constructor"', '"toString"', '{"toString":1}', '"\\ud800"', '"1"', '"2"', '"{"', '"[]"'],
];

type Damage = (text: string) => string;

function replaceScalar(nth: number, by: string): Damage {
  return (text) => {
    const found = [...text.matchAll(SCALAR)];
    const { index = 0, 0: old = "" } = found[nth % found.length] ?? {};
    return text.slice(0, index) + by + text.slice(index + old.length);
  };
}

/** Replaces a whole list or object, where the text is JSON or JSON Lines. */
function replaceBranch(nth: number, by: string): Damage {
  return (text) => {
    const masked = text.replace(SCALAR, (scalar) => " ".repeat(scalar.length));
    const starts = [...masked.matchAll(/[[{]/g)];
    const start = starts[nth % starts.length]?.index ?? 0;
    let end = start + 1;
    for (let depth = 1; depth > 0 && end < text.length; end++) {
      depth += Number("[{".includes(masked[end])) - Number("]}".includes(masked[end]));
    }
    return text.slice(0, start) + by + text.slice(end);
  };
}

function splice(at: number, length: number, by: string): Damage {
  return (text) => text.slice(0, at % (text.length + 1)) + by + text.slice((at % (text.length + 1)) + length);
}

function moveLine(from: number, to: number): Damage {
  return (text) => {
    const lines = text.split("\n");
    return lines.toSpliced(to % lines.length, 0, lines[from % lines.length]).join("\n");
  };
}

const place = fc.noBias(fc.nat(1_000_000));
const value = fc.oneof({ arbitrary: fc.constantFrom(...ODD_VALUES), weight: 4 }, fc.json({ maxDepth: 2 }));
const damage = fc.oneof(
  { arbitrary: fc.tuple(place, value).map((args) => replaceScalar(...args)), weight: 4 },
  { arbitrary: fc.tuple(place, value).map((args) => replaceBranch(...args)), weight: 3 },
  fc.tuple(place, fc.nat(40), fc.string({ unit: "binary", maxLength: 3 })).map((args) => splice(...args)),
  fc.tuple(place, place).map((args) => moveLine(...args)),
);

test.each(SAMPLES)("a damaged $name is read or refused in words", async ({ name, text, read }) => {
  const path = fileWith(name, "");
  const damaged = fc.array(damage, { minLength: 1, maxLength: 3 }).map((all) => all.reduce((t, hurt) => hurt(t), text));
  const property = fc.asyncProperty(damaged, async (content) => {
    writeFileSync(path, content);
    const { error, warnings } = await attempt(read, path);
    if (error && !(error instanceof StrettoError)) throw error;
    expect([error?.message, ...warnings].join()).not.toMatch(OWN_FAULT);
  });
  await fc.assert(property, runs(60));
});
