import { createHmac } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse as parseYaml, stringify as toYaml } from "yaml";
import { call, exchange, HASH, listed, log, read, SALT, said } from "../../test/privacy/logs.ts";
import { appendixText } from "../episode/appendix.ts";
import { viewsOf } from "../episode/results/views.ts";
import { Census, type Rules } from "./census.ts";
import { LeakSearch } from "./leaks.ts";
import { Redactor } from "./redactor.ts";
import { RecordWalk } from "./walk/records.ts";

const h = (identity: string) => `h_${createHmac("sha256", SALT).update(identity).digest("hex").slice(0, 12)}`;
const thrice = (make: (index: number) => any[]) => [0, 1, 2].map(make);

function redact(logs: any[][], rules: Partial<Rules> = {}) {
  const census = new Census({ keepShared: 3, hashFields: [], ...rules });
  const walk = (records: any[], visitor: any): any[] => {
    const recordWalk = new RecordWalk("session-log", visitor);
    return records.map((record) => recordWalk.record(record));
  };
  for (const records of logs) {
    census.nextSession();
    walk(records, census);
  }
  const lexicon = census.finish();
  const redactor = new Redactor(lexicon, SALT);
  const copies = logs.map((records) => walk(records, redactor));
  const leaksIn = (all: any[][]) => {
    const search = new LeakSearch(lexicon);
    for (const records of all) walk(records, search);
    for (const record of all.flat()) search.everywhere(record);
    return search.take();
  };
  const messages = copies[0].map((record) => record.message);
  const texts = messages.flatMap((message) => message?.result?.content?.[0]?.text ?? []);
  return {
    copies,
    leaksIn,
    messages,
    texts,
    all: JSON.stringify(copies),
    drops: Object.fromEntries(redactor.drops),
    args: messages.flatMap((message) => message?.params?.arguments ?? []),
    spoken: messages.flatMap((message) => (message?.role ? message.content : [])),
    result: () => JSON.parse(texts[0]),
  };
}

describe("the rule", () => {
  test("a rare value becomes its HMAC, a shared one stays, and the threshold is the count of sessions", () => {
    const logs = thrice((i) => log(call("get", {}, { id: `k${i}`, state: "open", pair: i < 2 ? "twice" : "once" })));
    expect(redact(logs).result()).toEqual({ id: h("k0"), state: "open", pair: h("twice") });
    expect(redact(logs, { keepShared: 2 }).result().pair).toBe("twice");
  });

  test("a value repeated within one session is still rare", () => {
    expect(redact([log(...thrice(() => call("get", {}, '"again"')))]).texts[0]).toBe(`"${h("again")}"`);
  });

  test("values compare trimmed, lower-cased and without a #, and a phrase is matched whole in running text", () => {
    const { result, spoken } = redact(
      thrice((i) =>
        log(
          said(i ? "the or ," : "the desk LAMP, w1 or #W1"),
          call("get", {}, i ? { a: 1 } : { a: [" #W1 ", "Desk Lamp"] }),
        ),
      ),
    );
    expect(result().a).toEqual([h("w1"), h("desk lamp")]);
    expect(spoken[0]).toBe(`the ${h("desk lamp")}, ${h("w1")} or ${h("w1")}`);
  });

  test("a rare value is hashed even when each of its words is common", () => {
    const logs = thrice((i) => log(said("12 of elm and street"), call("get", {}, { at: i ? "x" : "12 Elm Street." })));
    expect(redact(logs).result().at).toBe(h("12 elm street"));
  });

  test("a phrase that many sessions say, or hold inside a shared value, is shared", () => {
    const { result, spoken } = redact(
      thrice((i) =>
        log(
          said("my gift card"),
          call("get", {}, { why: "is no longer needed", a: i ? [] : ["gift card", "no longer"] }),
        ),
      ),
    );
    expect(result()).toEqual({ why: "is no longer needed", a: ["gift card", "no longer"] });
    expect(spoken[0]).toBe("my gift card");
  });

  test("a named field's values and their words are hashed at any depth, and field names are not", () => {
    const record = {
      home: { street: "7 Main Street", cards: { c_991: true } },
      fullName: "Ann Lee",
      file: "ann_notes",
    };
    const { result, spoken } = redact(
      thrice(() => log(said("I am ann, on main"), call("get", {}, record))),
      { hashFields: ["home", "full_name"] },
    );
    expect(result()).toEqual({
      home: { street: h("7 main street"), cards: { [h("c_991")]: true } },
      fullName: h("ann lee"),
      file: h("ann_notes"),
    });
    expect(spoken[0]).toBe(`I am ${h("ann")}, on ${h("main")}`);
  });

  test("a plural keeps its s after the value's hash", () => {
    const logs = thrice(() => log(said("the Lees have desk lamps"), call("get", {}, { name: ["Lee", "Desk Lamp"] })));
    expect(redact(logs, { hashFields: ["name"] }).spoken[0]).toBe(`the ${h("lee")}s have ${h("desk lamp")}s`);
  });

  test("a name is found inside a script without spaces", () => {
    const logs = thrice(() => log(said("我叫张三请查询"), call("get", {}, { name: "张三" })));
    expect(redact(logs, { hashFields: ["name"] }).all).not.toContain("张三");
  });

  test("declared names are kept however rare, and other rare keys are hashed", () => {
    const tools = [read("rare_tool", { why: { enum: ["no longer needed"] } }, "Cancel a parcel for Zed.")];
    const { args, result, messages, spoken } = redact([
      log(
        listed(tools),
        said("cancel parcel Zed"),
        call("rare_tool", { why: "no longer needed", x1: true }, { k_7: null }),
      ),
    ]);
    expect(messages[2].result.tools).toEqual(tools);
    expect(args[0]).toEqual({ why: "no longer needed", [h("x1")]: true });
    expect(result()).toEqual({ [h("k_7")]: null });
    expect(spoken[0]).toBe(`cancel parcel ${h("zed")}`);
  });

  test("with countBy, one person's sessions count once, also through a second id, and nobody's count once together", () => {
    const visit = (ids: string[], note: string) => log(call("get", {}, { user: ids, note }));
    const rules = { countBy: "user" };
    const note = (logs: any[][], rules = {}) => redact(logs, rules).texts[0].includes('"card9"');
    expect(note(thrice(() => visit(["u1"], "card9")))).toBe(true);
    expect(
      note(
        thrice(() => visit(["u1"], "card9")),
        rules,
      ),
    ).toBe(false);
    expect(
      note(
        thrice((i) => visit([`u${i}`], "card9")),
        rules,
      ),
    ).toBe(true);
    expect(note([...thrice((i) => visit([`u${i}`], "card9")), visit(["U1", "u2"], "")], rules)).toBe(false);
    expect(note([visit(["u1"], "card9"), ...thrice(() => visit([], "card9"))], rules)).toBe(false);
    expect(note([visit(["u1"], "card9"), visit(["u2"], "card9"), visit([], "card9")], rules)).toBe(true);
  });
});

test("conversations on one connection count apart only when they are known to be different people's", () => {
  const [requests, answers] = [0, 1].map((side) =>
    thrice((i) => {
      const entry: any = call("get", { user: `u${i}` }, '"common"')[side];
      return [{ ...entry, ...(side === 0 && { conversation: `c${i}` }), message: { ...entry.message, id: i } }];
    }),
  );
  const logs = [log(...requests, ...answers)];
  expect(redact(logs).texts[0]).toBe(`"${h("common")}"`);
  expect(redact(logs, { countBy: "user" }).texts[0]).toBe('"common"');
});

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

  test("structured content that repeats the text goes on repeating it", () => {
    const { messages } = redact(
      thrice((i) => log(call("ls", {}, `[FILE] a${i}.md`, { structuredContent: { content: `[FILE] a${i}.md` } }))),
    );
    expect(messages[2].result.structuredContent).toEqual({ content: `[FILE] ${h("a0.md")}` });
  });
});

describe("what must not slip through", () => {
  const mail = "ann@example.com";

  test.each([
    [
      "a notification",
      [{ from: "server", message: { method: "notifications/message", params: { level: "info", data: `hi ${mail}` } } }],
    ],
    [
      "an error",
      exchange("tools/call", { name: "a" }, { error: { code: -1, message: `no ${mail}`, data: { [mail]: mail } } }),
    ],
    [
      "a resource",
      exchange("resources/read", { uri: `crm://u/${mail}` }, { result: { contents: [{ uri: mail, text: mail }] } }),
    ],
    [
      "a prompt",
      exchange(
        "prompts/get",
        { name: "p", arguments: { to: mail } },
        { result: { description: mail, messages: [{ role: "user", content: { type: "text", text: mail } }] } },
      ),
    ],
    [
      "sampling",
      exchange(
        "sampling/createMessage",
        { systemPrompt: mail },
        { result: { role: "assistant", content: { type: "text", text: mail } } },
      ),
    ],
    [
      "elicitation",
      exchange(
        "elicitation/create",
        { message: mail },
        { result: { action: "accept", content: { id: mail, status: mail } } },
      ),
    ],
    ["a batch", [{ from: "client", message: call("a", { to: mail }, "").map((entry) => entry.message) }]],
    [
      "_meta on a kept request",
      exchange("initialize", { _meta: { user: mail } }, { result: { _meta: { [mail]: [mail] } } }),
    ],
    ["an answer under the id that tools/list once had", [...listed([]), ...call("a", {}, mail)]],
    [
      "a member that no revision has",
      [{ from: "client", extra: mail, message: { method: "x/y", novel: { deep: [mail] } } }],
    ],
    ["a line that is not JSON", [{ from: "server", raw: `debug: ${mail}` }]],
    ["a comment in YAML", call("a", {}, `# ${mail}\na: 1 # ${mail}\nb: 2`)],
  ])("%s", (_, entries) => {
    expect(redact(thrice(() => log(entries))).all).not.toContain("example.com");
  });

  test("what cannot be rewritten is dropped and counted", () => {
    const content = [
      { type: "image", mimeType: "image/png", data: "aGVsbG8=" },
      { type: "resource", resource: { uri: "a://b", blob: "aGVsbG8=" } },
    ];
    const deep = JSON.parse(`${"[".repeat(300)}"aGVsbG8="${"]".repeat(300)}`);
    const entries = [
      exchange("tools/call", { name: "a", _meta: { device: "aGVsbG8=" } }, { result: { content } }),
      [{ from: "server", raw: "aGVsbG8=" }],
    ];
    const { all, drops, copies } = redact(thrice(() => log(...entries, call("b", {}, deep))));
    expect(all).not.toContain("aGVsbG8");
    expect(drops).toEqual({
      "images and other media": 3,
      blobs: 3,
      "lines that are not JSON": 3,
      "records that nest too deep": 3,
    });
    expect(copies[0].at(-1)).toMatchObject({ event: "gap" });
  });

  test("our appended lookups are rewritten as the calls and results that they are", () => {
    const block = (id: string, to: string) =>
      appendixText([{ call: { tool: "get", args: { id } }, text: JSON.stringify({ to }) }]);
    const { messages } = redact(
      thrice((i) => {
        const text = block(`#K${i}`, `Zoë ${i}x`);
        const result = { content: [{ type: "text", text }], structuredContent: { stretto_lookups: text } };
        return log([{ from: "proxy", message: { id: 1, result } }]);
      }),
    );
    const text = block(h("k0"), h("zoë 0x"));
    expect(messages[1].result).toEqual({
      content: [{ type: "text", text }],
      structuredContent: { stretto_lookups: text },
    });
  });

  test("the search finds a hashed id in a part that is kept as it is", () => {
    const { copies, leaksIn } = redact([
      log(listed([read("get", {}, "As user_4471")]), call("get", { id: "user_4471" }, "")),
    ]);
    expect(leaksIn(copies)).toEqual(["user_4471"]);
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
