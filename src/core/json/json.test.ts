import fc from "fast-check";
import { expect, test } from "vitest";
import { runs } from "../../../test/support/fuzz.ts";
import { canonicalJson, parseJson, stringifyJson } from "./json.ts";

const numberText = fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,20})?([eE][+-]?\d{1,2})?$/);

test("every number keeps its digits, wherever it stands", () => {
  fc.assert(
    fc.property(numberText, (digits) => {
      for (const text of [digits, `[${digits}]`, `{"id":${digits},"all":["x",${digits}]}`]) {
        expect(stringifyJson(parseJson(text))).toBe(text);
      }
    }),
    runs(2000),
  );
});

test("any JSON reads as JSON.parse reads it", () => {
  fc.assert(
    fc.property(fc.json(), (text) => {
      const withExactNumber = `[1.0,${text}]`;
      expect(JSON.parse(stringifyJson(parseJson(withExactNumber)))).toEqual(JSON.parse(withExactNumber));
    }),
  );
});

test("a value is written the same with an exact number beside it, and an undefined member is left out", () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      const object: any = { value, absent: undefined };
      expect(stringifyJson([object, parseJson("1.0")])).toBe(`[${stringifyJson(object)},1.0]`);
    }),
    runs(500),
  );
});

test("a string that looks like a number stays a string, whatever stands around it", () => {
  const string = fc.string({ unit: fc.constantFrom('"', "\\", ",", ":", "[", "\n", "1.0", "-0", "1e5") });
  fc.assert(
    fc.property(string, string, numberText, (key, text, digits) => {
      const members = [text, digits].map((member) => JSON.stringify(member));
      const json = `{${JSON.stringify(key)}:[${members[0]},${digits},${members[1]}]}`;
      expect(stringifyJson(parseJson(json))).toBe(json);
    }),
    runs(2000),
  );
});

test("of two members with one key, the later stands", () => {
  expect(stringifyJson(parseJson('{"a":1.0,"a":"1.0","b":"2.0","b":2.0}'))).toBe('{"a":"1.0","b":2.0}');
});

test.each(["[1.0,]", "[01.0]", "[1.0e]", '[1.0,"\\q"]', '[1.0,"open', "{1.0:2}"])("%s is not JSON", (text) => {
  expect(() => parseJson(text)).toThrow(SyntaxError);
});

test("a key named __proto__ is data", () => {
  const text = '{"n":1.0,"__proto__":{"a":1}}';
  expect(stringifyJson(parseJson(text))).toBe(text);
});

test("equal values have one canonical form, and neighbouring big ids do not", () => {
  const canonical = (text: string) => canonicalJson(parseJson(text));
  expect(canonical('{"b":1.50,"a":[1.0,2e2,100.0]}')).toBe('{"a":[1,200,100],"b":1.5}');
  expect(canonical("[1e400,2e400]")).toBe("[1e400,2e400]");
  expect(canonical("9007199254740993")).toBe("9007199254740993");
  expect(canonical("9007199254740993.0")).not.toBe(canonical("9007199254740992"));
});
