import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse as parseYaml, stringify as toYaml } from "yaml";
import { h, redact, thrice } from "../../../../test/privacy/in-memory.ts";
import { call, HASH, log, said } from "../../../../test/privacy/logs.ts";
import { viewsOf } from "../../results/views.ts";

describe("what the learner needs", () => {
  test("a number stays a number, equal to its digits wherever they stand", () => {
    const { result, args, spoken } = redact(
      thrice((i) =>
        log(said(`no ${71 + i} for $${i}.50`), call("get", { id: `${71 + i}` }, { id: 71 + i, sum: -(i + 0.5), n: 9 })),
      ),
    );
    const { id, sum, n } = result();
    expect([Number.isSafeInteger(id), id === 71, sum < -1, n]).toEqual([true, false, true, 9]);
    expect(args[0].id).toBe(String(id));
    expect(spoken[0]).toBe(`no ${id} for $${-sum}`);
  });

  test("a folder, a separator and a name still join, and a date is not taken for a path", () => {
    const { args, texts } = redact(
      thrice((i) =>
        log(
          call("ls", { path: `/srv/p${i}` }, `[FILE] tax 202${i}.txt\n[FILE] .hid${i}\n[DIR] docs`),
          call("cat", { path: `/srv/p${i}/tax 202${i}.txt`, born: `0${i + 1}/02/1990` }, ""),
        ),
      ),
    );
    expect(texts[0]).toBe(`[FILE] ${h("tax 2020.txt")}\n[FILE] .${h("hid0")}\n[DIR] docs`);
    expect(args[1]).toEqual({ path: `${args[0].path}/${h("tax 2020.txt")}`, born: h("01/02/1990") });
    expect(args[0].path).toBe(`/srv/${h("p0")}`);
  });

  const people = (i: number) =>
    [0, 1].map((n) => ({ id: `T-${i}${n}9`, who: `José${i}${n} O'Neil`, size: 500 + 10 * i + n }));
  const rows = (i: number, line: (row: any) => string) => people(i).map(line).join("\n");
  const layouts: Record<string, (i: number) => string> = {
    json: (i) => JSON.stringify(people(i), null, 2).replaceAll("é", "\\u00e9"),
    "json in json": (i) => JSON.stringify({ body: JSON.stringify(people(i)) }),
    "json after prose": (i) => `Found two:\n${JSON.stringify(people(i), null, 1)}`,
    yaml: (i) => toYaml(people(i)),
    "yaml with escapes": (i) =>
      rows(i, (p) => `- id: ${p.id}\n  who: "${p.who.replace("é", "\\xE9")}"\n  note: 'a\n\n    b'`),
    "fenced yaml": (i) => `Here:\n\`\`\`yaml\n${toYaml(people(i))}\`\`\``,
    python: (i) => `[${rows(i, (p) => `Row(id='${p.id}', who="${p.who}", size=${p.size}, ok=True),`)}]`,
    table: (i) => `| id | who |\n|---|---|\n${rows(i, (p) => `| ${p.id} | ${p.who} |`)}`,
    csv: (i) => `id,who\n${rows(i, (p) => `${p.id},${p.who}`)}`,
    labels: (i) => rows(i, (p) => `Id: ${p.id}\nWho: ${p.who}\n`),
    bullets: (i) => rows(i, (p) => `- Ticket (id: ${p.id}, who: ${p.who})`),
  };

  const skeleton = (tree: any, target: string): any => {
    if (typeof tree !== "object" || tree === null) return tree === target ? "target" : typeof tree;
    return Object.entries(tree).map(([key, member]) => [key, skeleton(member, target)]);
  };

  test.each(Object.keys(layouts))("%s keeps its shape, and loses its named values", (name) => {
    const logs = [0, 0, 0, 1, 2].map((i, at) =>
      log(call("list", {}, layouts[name](at ? i + 1 : 0)), call("get", { id: at ? "x" : "T-019" }, "")),
    );
    const { texts, args, all, leaksIn, copies } = redact(logs, { hashFields: ["who"] });
    const shape = (text: string, target: string) => {
      const { data, lines } = viewsOf({ text, failed: false });
      return JSON.stringify(skeleton(data ?? lines, target));
    };
    expect(args[1].id).toMatch(HASH);
    expect(shape(texts[0], args[1].id)).toContain("target");
    expect(shape(texts[0], args[1].id)).toBe(shape(layouts[name](0), "T-019"));
    expect(all).not.toMatch(/Jos|Neil|T-019/);
    expect(leaksIn(copies)).toEqual([]);
    expect(leaksIn(logs)).toContain("t-019");
  });

  test("an id inside a sentence still equals the argument, in a text result and in a JSON string", () => {
    const sentence = (i: number) => `Your ticket T-${i}77 is now open.`;
    const { texts, args } = redact(
      thrice((i) =>
        log(call("a", {}, sentence(i)), call("b", {}, { note: sentence(i) }), call("c", { id: `T-${i}77` }, "")),
      ),
    );
    expect(texts[0]).toBe(`Your ticket ${args[2].id} is now open.`);
    expect(JSON.parse(texts[1]).note).toBe(texts[0]);
  });

  test.each([7, 5310, "T-77"])("the id %s in a line's label still equals the argument", (id: any) => {
    const own = (i: number) => id + i;
    const { texts, args } = redact(
      thrice((i) => log(call("a", {}, `Ticket ${own(i)}: open\nNote: none`), call("b", { id: own(i) }, ""))),
    );
    expect(args[1].id).not.toBe(own(0));
    expect(texts[0]).toBe(`Ticket ${args[1].id}: open\nNote: none`);
  });

  test("structured content that repeats the text goes on repeating it", () => {
    const { messages } = redact(
      thrice((i) => log(call("ls", {}, `[FILE] a${i}.md`, { structuredContent: { content: `[FILE] a${i}.md` } }))),
    );
    expect(messages[2].result.structuredContent).toEqual({ content: `[FILE] ${h("a0.md")}` });
  });
});

describe("for any data", () => {
  const word = fc.string({ unit: fc.constantFrom(..."abZ09é张_-.#/@ :'\"\\\n,"), maxLength: 12 });
  const leaves = (tree: any): any[] =>
    tree && typeof tree === "object" ? Object.values(tree).flatMap(leaves) : [tree];

  test("JSON and YAML stay well formed, and equal values stay equal", () => {
    fc.assert(
      fc.property(
        fc.array(fc.oneof(word, fc.integer(), fc.boolean()), { minLength: 1 }),
        fc.boolean(),
        (values, asYaml) => {
          const text = asYaml ? toYaml(values, { defaultStringType: "QUOTE_DOUBLE" }) : JSON.stringify(values);
          const { texts, args } = redact([log(call("a", {}, text), call("b", { values }, ""))]);
          const trimmed = (value: any) => (typeof value === "string" ? value.trim() : value);
          const copy = (asYaml ? parseYaml : JSON.parse)(texts[0]);
          expect(copy.map((value: any) => typeof value)).toEqual(values.map((value) => typeof value));
          expect(copy.map(trimmed)).toEqual(leaves(args[1]).map(trimmed));
        },
      ),
    );
  });

  test("a named value's words survive in no text around them", () => {
    fc.assert(
      fc.property(word, word, fc.constantFrom(" ", "\n", '"', "/", "#"), (before, after, mark) => {
        const text = `${before} ${mark}Quill${mark} ${after}`;
        const logs = thrice(() => log(said(text), call("a", { who: "Ann Quill", text }, text)));
        expect(redact(logs, { hashFields: ["who"] }).all).not.toMatch(/quill/i);
      }),
    );
  });

  test("no JSON value makes the walk fail", () => {
    fc.assert(
      fc.property(fc.jsonValue(), fc.constantFrom("client", "server", "context"), (message, from) => {
        expect(redact([log([{ from, message }])]).copies[0][1]).toMatchObject({ from });
      }),
    );
  });
});
