import { expect, test } from "vitest";
import { matcherOf } from "./find-value.ts";

const twiceQuoted = (text: string) => JSON.stringify(JSON.stringify({ text }).replace("é", "\\u00e9"));

test.each([
  [" #W1 ", "about w1.", true],
  ["W1", "about #W12", false],
  ["u_1", "u_10 and xu_1", false],
  ["Ann@Example.com", '{"to":"ann@example.com"}', true],
  ["ann@example.com", "jo.ann@example.com", false],
  ["ann@example.com", "/users?mail=ann%40example.com", true],
  ["ann", "ann.lee@example.com", true],
  ["José Ruiz", twiceQuoted("to\nJOSé ruiz"), true],
  ["Ann Lee", "Ann met Lee", false],
  ["12.5", '{"sum":12.50}', true],
  ["12", "12.50", false],
  ["张三", "我叫张三", true],
  ["C:\\Users\\nina", twiceQuoted("C:\\Users\\nina\\a.txt"), true],
])("%s in %s: %s", (value, text, expected) => {
  expect(matcherOf(value)?.(text)).toBe(expected);
});

test("punctuation alone is no value", () => {
  expect(matcherOf(" # ")).toBeUndefined();
});
