import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { stringifyJson } from "../json/json.ts";
import { viewsOf } from "./views.ts";

const views = (text: string) => viewsOf({ text, failed: false });
const dataText = (text: string) => stringifyJson(views(text).data ?? "no data");

// A string that is itself a document is opened, which has its own tests.
const string = fc
  .string({
    unit: fc.oneof(fc.constantFrom(..."\n'\"\\:#,[]{} "), fc.string({ unit: "grapheme", minLength: 1, maxLength: 1 })),
  })
  .map((text) => `s${text}`);
const key = fc.stringMatching(/^[a-z][a-z_]{0,8}$/);
const { value } = fc.letrec<{ value: unknown }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(string, fc.integer(), fc.boolean(), fc.constant(null)),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(key, tie("value"), { maxKeys: 3 }),
  ),
}));
const record = fc.dictionary(key, value, { minKeys: 1, maxKeys: 4 });
const document = fc.oneof(record, fc.array(record, { minLength: 1, maxLength: 3 }));

function repr(item: any): string {
  if (item === null) return "None";
  if (typeof item === "boolean") return item ? "True" : "False";
  if (typeof item === "string") return `'${item.replace(/[\\']/g, "\\$&").replaceAll("\n", "\\n")}'`;
  if (Array.isArray(item)) return `[${item.map(repr).join(", ")}]`;
  if (typeof item !== "object") return String(item);
  const members = Object.entries(item).map(([name, member]) => `${repr(name)}: ${repr(member)}`);
  return `{${members.join(", ")}}`;
}

const pretty = (item: unknown) => JSON.stringify(item, null, 2);

test.each<[string, (item: unknown) => string]>([
  ["JSON", JSON.stringify],
  ["JSON with a BOM and CRLF", (item) => `\ufeff${pretty(item).replaceAll("\n", "\r\n")}\r\n`],
  ["JSON in a string", (item) => JSON.stringify(JSON.stringify(item))],
  ["JSON in a fence", (item) => `Here it is.\n\`\`\`json\n${pretty(item)}\n\`\`\`\nAnything else?`],
  ["JSON after prose", (item) => `Found this\n${pretty(item)}\nThat is all.`],
  ["JSON after a colon", (item) => `Found 2 in Paris: ${JSON.stringify(item)}`],
  ["a relayed result", (item) => pretty({ content: [{ type: "text", text: pretty(item) }], isError: false })],
  ["Python", repr],
  ["YAML", (item) => stringify(item, { blockQuote: false })],
  ["YAML in a fence", (item) => `\`\`\`yaml\n${stringify(item, { blockQuote: false })}\`\`\``],
])("any document reads back from %s", (_, write) => {
  fc.assert(
    fc.property(document, (item) => {
      expect(dataText(write(item))).toBe(JSON.stringify(item));
    }),
  );
});

test("several documents are a list, on a line each or in a text block each", () => {
  const several = fc.array(record, { minLength: 2, maxLength: 5 });
  fc.assert(
    fc.property(several, fc.constantFrom(JSON.stringify, pretty, repr), (items, write) => {
      expect(dataText(items.map((item) => write(item)).join("\n"))).toBe(JSON.stringify(items));
    }),
  );
});

test("a damaged line does not lose the others", () => {
  expect(views('{"a":1}\n{"a":\n{"a":3}').data).toEqual([{ a: 1 }, { a: 3 }]);
});

test("documents in strings are opened at any depth", () => {
  const text = JSON.stringify({ a: JSON.stringify([{ b: "['x']" }, "```json\n[1]\n```", "[not one]"]) });
  expect(views(text).data).toEqual({ a: [{ b: ["x"] }, [1], "[not one]"] });
});

test("numbers keep their digits in every format", () => {
  fc.assert(
    fc.property(fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,20})?([eE][+-]?\d{1,2})?$/), (digits) => {
      const json = `{"n":${digits}}`;
      for (const text of [json, JSON.stringify(json), `{'n': ${digits}}`, `n: ${digits}`, `Done:\n${json}`]) {
        expect(dataText(text)).toBe(json);
      }
    }),
  );
});

test.each(['{"__proto__":{"a":"[1]"}}', "{'__proto__': {'a': [1]}}", "__proto__:\n  a: [1]"])(
  "__proto__ is a key like any other in %j",
  (text) => expect(dataText(text)).toBe('{"__proto__":{"a":[1]}}'),
);

describe("Python", () => {
  test.each([
    ["[Item(id=1, tags=('a',), kinds={'b'})]", [{ id: 1, tags: ["a"], kinds: ["b"] }]],
    ["{'at': datetime.date(2024, 1, 2), 'id': UUID('a-b')}", { at: "datetime.date(2024, 1, 2)", id: "a-b" }],
    ["{'zone': Zone(+02:00), 'n': nan, 'k': Kind.A}", { zone: "Zone(+02:00)", n: "nan", k: "Kind.A" }],
    ["{1: <Kind.A: 'a'>, 2: <Thing at 0x7f>}", { 1: "a", 2: "<Thing at 0x7f>" }],
    [`[b'\\x41', "it's", '\\U0001f600\\d']`, ["A", "it's", "😀\\d"]],
  ])("reads %s", (text, data) => expect(views(text).data).toEqual(data));

  test.each(["[DONE]", "(see above)", "{name}", "print()"])("%s is text", (text) => {
    expect(views(text)).toEqual({ lines: expect.objectContaining({ items: [text] }) });
  });
});

describe("YAML", () => {
  test("dates, times and padded numbers stay text", () => {
    expect(views("- 2024-01-02\n- 007\n- 12:30\n- no\n- 0x1f\n- '5'\n- ~").data).toEqual([
      ...["2024-01-02", "007", "12:30", "no", "0x1f", "5"],
      null,
    ]);
  });

  test("aliases are followed, and one that holds itself is null", () => {
    expect(views("a: &x [1]\nb: *x\nc: &y [*y]").data).toEqual({ a: [1], b: [1], c: [null] });
  });

  test("repeated labels are records, not a map that keeps the last", () => {
    const { data, lines } = views("Id: a\nId: b");
    expect(data).toBeUndefined();
    expect(lines).toMatchObject({ records: [{ Id: "a" }, { Id: "b" }] });
  });

  test("the lines of a quoted value are not read as a list", () => {
    expect(views("- body: |\n    Hello\n    https://a.example/x\n  id: 1")).toEqual({
      data: [{ body: "Hello\nhttps://a.example/x\n", id: 1 }],
      links: ["https://a.example/x"],
    });
  });
});
