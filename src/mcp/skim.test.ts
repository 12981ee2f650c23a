import fc from "fast-check";
import { expect, test } from "vitest";
import { runs } from "../../test/support/fuzz.ts";
import { Frame } from "./frame.ts";
import { scanJson } from "./scan.ts";
import { skimJson } from "./skim.ts";

const isJson = (json: Buffer) => scanJson(json, 8) !== undefined;

function parses(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

test("the scanner accepts exactly what JSON.parse does", () => {
  const token = fc.constantFrom(
    ...'{}[]:,"\\ \n\t01-.eu'.split(""),
    '"a"',
    '"a":',
    "true",
    "null",
    "\\u00e9",
    "1e5",
    "é",
  );
  const damaged = fc.tuple(fc.json(), fc.nat(), fc.nat(2), fc.option(token)).map(([json, at, cut, added]) => {
    const start = at % (json.length + 1);
    return json.slice(0, start) + (added ?? "") + json.slice(start + cut);
  });
  const texts = fc.oneof(
    fc.json(),
    damaged,
    fc.array(token, { maxLength: 8 }).map((tokens) => tokens.join("")),
  );
  fc.assert(
    fc.property(texts, (text) => isJson(Buffer.from(text)) === parses(text)),
    runs(5000),
  );
  expect(isJson(Buffer.from(`${"[".repeat(1e5)}${"]".repeat(1e5)}`))).toBe(true);
});

test("up to its limit, skimming gives what parsing does", () => {
  const long = fc.string({ unit: "binary", minLength: 1, maxLength: 9 }).map((text) => text.repeat(20_000));
  const wide = Object.fromEntries(Array.from({ length: 9000 }, (_, i) => [`key${i}`, i]));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 5, depthSize: "medium" },
      fc.oneof(fc.jsonValue(), long, fc.constant(wide)),
      fc.array(tie("value"), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom("a", "__proto__"), tie("value")),
    ),
  }));
  fc.assert(
    fc.property(value, (original) => {
      const json = Buffer.from(JSON.stringify(original));
      return json.length > 4 * 2 ** 20 || JSON.stringify(skimJson(json)) === json.toString();
    }),
    runs(40),
  );
});

test("a large message keeps its envelope and its small values", () => {
  const params = { arguments: { body: "x".repeat(5 * 2 ** 20), path: "a" }, name: "write", _meta: { threadId: "t" } };
  const frame = new Frame(`${JSON.stringify({ params, method: "tools/call" }).slice(0, -1)},"id":9007199254740993}`);
  expect(frame.isSkimmed).toBe(true);
  expect(frame.messages).toEqual([
    {
      kind: "request",
      id: "9007199254740993",
      method: "tools/call",
      params: { ...params, arguments: { body: null, path: "a" } },
    },
  ]);
});

test("every message of a large batch keeps its id", () => {
  const batch = Array.from({ length: 100 }, (_, id) => ({ id, result: { text: "x".repeat(60_000) } }));
  const ids = new Frame(JSON.stringify(batch)).messages.map((message) => message.kind === "response" && message.id);
  expect(ids).toEqual(batch.map(({ id }) => String(id)));
});
