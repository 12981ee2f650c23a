import fc from "fast-check";
import { expect, test } from "vitest";
import { runs } from "../../../test/support/fuzz.ts";
import { isLink, LINKS, listsOnlyLinks, MAY_HOLD_LINK } from "./links.ts";
import { viewsOf } from "./views.ts";

const BARE = [
  "example.org/a",
  "example.org",
  "Example.COM:8080/a?b=1",
  "a.example.zip/b",
  "evil.md?q=1",
  "münchen.de/a",
  "10.0.0.1",
  "10.0.0.1:80/a",

  "localhost:3000",
  "localhost/a",
];

test.each(BARE)("%s is a link, and in a sentence it is no other token", (link) => {
  expect(isLink(link)).toBe(true);
  expect(viewsOf({ text: `Please see ${link}.`, failed: false })).toEqual({ lines: expect.anything(), links: [link] });
  expect(listsOnlyLinks(`${link}\n\n- ${link}\n2. ${link}`)).toBe(true);
  expect(listsOnlyLinks(`Please see\n${link}`)).toBe(false);
});

test.each([
  "HTTP:example",
  "[::1]:80/a",
  "ftp://host/a",
  "git+ssh://host/a",
  "view-source:https://a",
  "//example.md",
  "\\\\host.lan\\a",
  "git@example.org:a/b",
  "ann:pw@example.org/a",
  "example.org./a",
  "пример.рф/a",
  " <www.a.b>",
])("%s is a link", (link) => {
  expect(isLink(link)).toBe(true);
});

test.each([
  "notes.md",
  "main.py:12",
  "docs/a.org",
  "/srv/example.org/a",
  "./example.org/a",
  "conf.d/a",
  "v1.2/a",
  "1.2.3",
  "ann.co@example.org",
  "a.community",
  "a.com.txt",
  "memo://7",
  "C:\\a\\b.com",
])("%s is no link", (value) => {
  expect(isLink(value)).toBe(false);
  if (!value.includes("://")) expect(viewsOf({ text: `Please see ${value}.`, failed: false }).links).toBeUndefined();
});

test("the quick test passes every text that holds a link", () => {
  const words = ["a", "é", "lan", "COM", "xn--a", "www", "localhost", "ftp", "1", "80", "1.2"];
  const marks = [".", ".", ":", "::", "://", "/", "?", "#", "[", "]", "-", " "];
  let withLinks = 0;
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...words, ...marks), maxLength: 12 }), (text) => {
      if (!text.match(LINKS)) return;
      withLinks++;
      expect(text).toMatch(MAY_HOLD_LINK);
    }),
    runs(20_000),
  );
  expect(withLinks).toBeGreaterThan(100);
});
