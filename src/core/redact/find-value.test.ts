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
  ["山田 太郎", "私は山田太郎です", true],
  ["ann@example.com", "我的邮箱是ann@example.com谢谢", true],
  ["884213", "订单号884213是", true],
  ["884213", "订单号8842130是", false],
  ["884213", "رقم ٨٨٤٢١٣", true],
  ["José Ruiz", "/u?q=Jos%C3%A9+Ruiz", true],
  ["José", "<b>Jos&eacute;</b>", true],
  ["Jose", "Jose\u0301", false],
  ["राम", "रामायण", false],
  ["u234567", "C:\\Users\\u234567", true],
  ["Işık", "IŞIK", true],
  ["O'Brien", "O’Brien", true],
  ["Bo Li", twiceQuoted("Bo\r\nLi"), true],
  ["+1 415 555 0100", "tel. +1\u00a0415\u00a0555\u00a00100", true],
  ["C:\\Users\\nina", twiceQuoted("C:\\Users\\nina\\a.txt"), true],
])("%s in %s: %s", (value, text, expected) => {
  expect(matcherOf(value)?.(text)).toBe(expected);
});

test("punctuation alone is no value", () => {
  expect(matcherOf(" # ")).toBeUndefined();
});
