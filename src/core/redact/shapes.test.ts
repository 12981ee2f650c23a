import { expect, test } from "vitest";
import { findShapes, isSensitiveField } from "./shapes.ts";

const shapesIn = (text: string) => findShapes(text).map(({ start, end }) => text.slice(start, end));

test.each([
  "ann.lee+shop@mail.example.co.uk",
  "zoë@bücher.example",
  "zoe\u0308@example.com",
  "राम@example.com",
  "06.12.34.56.78",
  "4111.1111.1111.1111",
  "+1 415 555 0100",
  "+44 (0)20 7946 0958",
  "+14155550100",
  "(415) 555-0100",
  "415.555.0100",
  "555-0100",
  "020 7946 0958",
  "4111 1111 1111 1111",
  "4111111111111111",
  "3782-822463-10005",
  "GB29NWBK60161331926819",
  "DE89 3704 0044 0532 0130 00",
  "078-05-1120",
  `sk-${"test".repeat(4)}`,
  `eyJ${"a".repeat(8)}.${"b".repeat(8)}.c`,
  "0f8fad5b-d9cb-469f-a165-70867728950e",
  "d41d8cd98f00b204e9800998ecf8427e",
])("%s is found whole, alone and in a sentence", (value) => {
  expect(shapesIn(value)).toEqual([value]);
  expect(shapesIn(`Use ${value}. Thanks`)).toEqual([value]);
});

test.each([
  ["my phone number is 4155550100", "4155550100"],
  ["Account: 12345678", "12345678"],
  ["password: hunter22", "hunter22"],
  ["Authorization: Bearer abc.def-123", "abc.def-123"],
  ["Authorization: Basic dXNlcjpwYXNzd29yZA==", "dXNlcjpwYXNzd29yZA=="],
  ["postgres://app:pw0rd@localhost/db", "pw0rd"],
])("what stands before it gives away the secret in %s", (text, value) => {
  expect(shapesIn(text)).toEqual([value]);
});

test.each([
  "2024-05-15 19:00:00",
  "05-15-2024",
  "1715800000000",
  "4111111111111112",
  "order 6469567736",
  "version 10.100.2000",
  "the password is required",
  "Basic internationalization",
  "modify_pending_order_address_v2",
  "/srv/projects/quarterly/reports/2024",
])("%s has no such shape", (text) => {
  expect(shapesIn(text)).toEqual([]);
});

test.each([
  ["phone", "4155550100", true],
  ["phones", "4155550100", true],
  ["phone2", "٤١٥٥٥٥٠١٠٠", true],
  ["routing number", "021000021", true],
  ["password", "swordfish", true],
  ["api key", "abcd1234", true],
  ["phone", "unknown", false],
  ["key", "colour", false],
  ["max tokens", "40000000", false],
])("the field %s with %s is sensitive: %s", (words, value, expected) => {
  expect(isSensitiveField(words, value)).toBe(expected);
});
