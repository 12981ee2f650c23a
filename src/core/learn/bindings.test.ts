// Each kind of source, learned from ten sessions and then bound on a record that none of them held.
import { expect, test } from "vitest";
import { call, episode, flowFrom, read, serving, times, write } from "../../../test/support/episodes.ts";
import { lookupsOf } from "../flows/bindings.ts";
import { parseFlow } from "../flows/parse.ts";
import { parseJson } from "../json/json.ts";
import { learnFlow } from "./learn.ts";

const TOOLS = [read("first"), read("other"), read("next"), write("change")];
const NEW = 77;

/** The agent calls `first`, then `next` with each of these arguments. */
function learnAndServe(result: (i: number) => any, wanted: (i: number) => any[], options = {}, tools = TOOLS) {
  const opening = (i: number) => ({ at: `/d${i}` });
  const episodes = times(10, (i) =>
    episode(i, call("first", opening(i), result(i)), ...wanted(i).map((args) => call("next", args))),
  );
  const learned = learnFlow(episodes, { tools, ...options });
  const ask = (body) =>
    serving(learned.flow, tools, (tool) => (tool === "first" ? body : "done")).ask("first", opening(NEW));
  return { ...learned, ask, made: ask(result(NEW)) };
}

test.each([
  ["a list", (i) => ({ ids: [`a${i}`, `b${i}`] }), (i) => [{ id: `a${i}` }, { id: `b${i}` }]],
  ["a map's keys", (i) => ({ [`k${i}`]: { n: 1 }, [`j${i}`]: { n: 2 } }), (i) => [{ id: `k${i}` }, { id: `j${i}` }]],
  ["a field under a key that is data", (i) => ({ [`k${i}`]: { ref: `r${i}` } }), (i) => [{ id: `r${i}` }]],
  ["the call's own argument", () => "nothing here", (i) => [{ where: `/d${i}` }]],
  ["a whole list", (i) => `- a${i}\n- b${i}`, (i) => [{ ids: [`a${i}`, `b${i}`] }]],
  ["a list of one", (i) => [`a${i}`, `b${i}`], (i) => [{ ids: [`a${i}`] }, { ids: [`b${i}`] }]],
  ["a folder and a name", (i) => `[FILE] a${i}.md\n[DIR] s${i}`, (i) => [{ path: `/d${i}/a${i}.md` }]],
  [
    "a folder and all its names",
    (i) => `[FILE] a${i}\n[FILE] b${i}`,
    (i) => [{ paths: [`/d${i}/a${i}`, `/d${i}/b${i}`] }],
  ],
  ["digits in a table, as a number", (i) => `|No|Title|\n|-|-|\n|${i + 500}|T${i}|`, (i) => [{ no: i + 500 }]],
  ["a number, as digits", (i) => ({ no: i + 500 }), (i) => [{ no: String(i + 500) }]],
  ["a field of an object", (i) => ({ id: `a${i}` }), (i) => [{ filter: { id: `a${i}`, open: true } }]],
  ["a boolean and a small number", (i) => ({ id: `a${i}` }), (i) => [{ full: true, id: `a${i}`, limit: 20 }]],
  [
    "two fields that stay with their record",
    (i) => [1, 2].map((n) => ({ code: `c${i}-${n}`, day: `d${i}-${n}` })),
    (i) => [1, 2].map((n) => ({ code: `c${i}-${n}`, day: `d${i}-${n}` })),
  ],
])("binds %s", (_, result, wanted) => {
  expect(learnAndServe(result, wanted).made).toEqual(wanted(NEW).map((args) => `next ${JSON.stringify(args)}`));
});

test("a number keeps every digit", () => {
  const { ask } = learnAndServe(
    (i) => ({ id: i + 5000 }),
    (i) => [{ id: i + 5000 }],
  );
  expect(ask(parseJson('{"id":9007199254740993}'))).toEqual(['next {"id":9007199254740993}']);
  expect(ask('{"id":1.0}')).toEqual(['next {"id":1.0}']);
});

test("one document binds as a list of one, as when a server sends one text block for each item", () => {
  const { ask } = learnAndServe(
    (i) => `{"id":"a${i}"}\n{"id":"b${i}"}`,
    (i) => [{ id: `a${i}` }, { id: `b${i}` }],
  );
  expect(ask('{"id":"only"}')).toEqual(['next {"id":"only"}']);
});

test.each(["No matches found", "No files match your search.", "0 results", "Folder is empty", "None"])(
  "the notice %j is never bound, though the sessions held none",
  (notice) => {
    const { made, ask } = learnAndServe(
      (i) => `a${i}.md\nb ${i}.md`,
      (i) => [{ path: `a${i}.md` }, { path: `b ${i}.md` }],
    );
    expect(made).toHaveLength(2);
    expect(ask(notice)).toEqual([]);
  },
);

test("a name that merely starts like a notice is bound", () => {
  const { ask } = learnAndServe(
    (i) => `a${i}.md`,
    (i) => [{ path: `a${i}.md` }],
  );
  expect(ask("No smoking.md")).toEqual(['next {"path":"No smoking.md"}']);
});

test("a text constant needs the schema's word or the user's", () => {
  const learn = (options?, tools?) =>
    learnAndServe(
      (i) => ({ id: `a${i}` }),
      (i) => [{ id: `a${i}`, view: "long" }],
      options,
      tools,
    );
  const bound = ['next {"id":"a77","view":"long"}'];
  const refused = learn();
  expect(refused.made).toEqual([]);
  expect(JSON.stringify(refused.flow)).not.toContain("long");
  expect(refused.suggestions).toEqual([{ flags: ["--constant next.view"], tool: "next", calls: 10, sessions: 10 }]);
  expect(refused.shortfall.next).toContain("--constant next.view");
  expect(learn({ constants: ["next.view"] }).made).toEqual(bound);
  expect(learn({}, [read("first"), read("next", { properties: { view: { enum: ["short", "long"] } } })]).made).toEqual(
    bound,
  );
});

test.each(["ID", "Id", "MEMBER_ID", "memberid", "uid", "pk", "accountNo", "account_num"])(
  "a small number in %s is never a constant",
  (name) => {
    const { flow } = learnAndServe(
      (i) => ({ loan: `a${i}` }),
      (i) => [{ loan: `a${i}`, [name]: 7 }],
    );
    expect(flow.sites).toEqual({});
  },
);

test.each([
  ["with", [read("first", { required: ["member"] }), read("next", { required: ["loan", "member"] })]],
  ["without", TOOLS],
])("the only customer's small number is passed on and not kept, %s schemas", (_, tools) => {
  const visit = (i) =>
    episode(i, call("first", { member: 7 }, [`a${i}`]), call("next", { limit: 7, loan: `a${i}`, member: 7 }));
  const { ask } = serving(flowFrom(times(10, visit), tools), tools, () => ["new"]);
  expect(ask("first", { member: 8 })).toEqual(['next {"limit":7,"loan":"new","member":8}']);
});

test.each(["ada@example.com", "ada"])("one busy customer's %s is not kept as a key of an argument", (who) => {
  const visit = (i) => {
    const name = i < 12 ? who : `other_${"abcd"[i % 4]}`;
    return episode(i, call("first", { name }, [`a${i}`]), call("next", { for: { [name]: true }, id: `a${i}` }));
  };
  expect(JSON.stringify(flowFrom(times(16, visit), TOOLS))).not.toContain(who);
});

test.each(["constructor", "toString", "__proto__"])(
  "a flow is read back as it was learned, with names like %s",
  (name) => {
    const places = [
      [name, "next", "id"],
      ["first", name, "id"],
      ["first", "next", name],
    ];
    const counts = places.map(([site, tool, arg]) => {
      const visit = (i) => episode(i, call(site, { at: `d${i}` }, [`a${i}`]), call(tool, { [arg]: `a${i}` }));
      const flow = flowFrom(times(10, visit), [read(site), read(tool)]);
      const names = (of) => lookupsOf(of).map(({ name }) => name);
      expect(names(parseFlow(JSON.stringify(flow), "flow"))).toEqual(names(flow));
      return names(flow).length;
    });
    expect(counts).toEqual(name === "__proto__" ? [0, 0, 0] : [1, 1, 1]);
  },
);

test("a number beyond a double's range is bound like any other", () => {
  const { made } = learnAndServe(
    (i) => `{"id":${i + 1}e400}`,
    (i) => [parseJson(`{"id":${i + 1}e400}`)],
  );
  expect(made).toEqual(['next {"id":78e400}']);
});

test.each([{ member_id: 7 }, { member: 7 }, { member: "m7" }])("one busy customer's %j is never a constant", (args) => {
  expect(
    learnAndServe(
      () => "unrelated",
      () => [args],
    ).made,
  ).toEqual([]);
});

test.each([
  ["prose", (i) => `Read this: https://example.com/${i} and reply.`],
  ["a field of prose", (i) => ({ body: `see https://example.com/${i} today` })],
  ["a line among prose", (i) => `Hello there\nhttps://example.com/${i}\nBye now`],
  ["a labelled line among prose", (i) => `Hello there, friend.\nLook here: https://example.com/${i}\nBye now.`],
  ["a line among Russian prose", (i) => `Привет, посмотри\nhttps://example.com/${i}\nПока`],
  ["a line among Chinese prose", (i) => `请看这里\nhttps://example.com/${i}`],
  ["a line far above prose", (i) => `https://example.com/${i}${"\n".repeat(300)}Bye now`],
])("a link in %s is fetched only with the user's word", (_, result) => {
  const learn = (options?) => learnAndServe(result, (i) => [{ url: `https://example.com/${i}` }], options);
  const refused = learn();
  expect(refused.made).toEqual([]);
  expect(refused.suggestions).toMatchObject([{ flags: ["--follow-links"] }]);
  expect(learn({ followLinks: true }).made).toEqual(['next {"url":"https://example.com/77"}']);
});

test.each([
  ["prose", (link) => `Read this: ${link} and reply.`],
  ["a field of prose", (link) => ({ body: `see ${link} today` })],
  ["a line among prose", (link) => `Hello there\n${link}\nBye now`],
  ["quotes", (link) => `Read "${link}" and reply.`],
])("a link without a scheme in %s is fetched only with the user's word", (_, text) => {
  for (const link of [(i) => `example.org/${i}`, (i) => `site${i}.com`, (i) => `10.0.0.${i}:80/a`]) {
    const learn = (options?) =>
      learnAndServe(
        (i) => text(link(i)),
        (i) => [{ url: link(i) }],
        options,
      );
    expect(learn()).toMatchObject({ made: [], suggestions: [{ flags: ["--follow-links"] }] });
    expect(learn({ followLinks: true }).made).toEqual([`next {"url":"${link(NEW)}"}`]);
  }
});

test("a flow that learned to pass paths from prose passes no link in their place", () => {
  const { ask, made } = learnAndServe(
    (i) => `Hello there\ndocs/${i}\nBye now`,
    (i) => [{ source: `docs/${i}` }],
  );
  expect(made).toEqual(['next {"source":"docs/77"}']);
  for (const link of ["example.org/a", "пример.рф/a", "ftp://host/a"])
    expect(ask(`Hello there\n${link}\nBye now`)).toEqual([]);
});

test("a link that is a field of its own is the server's, and is bound", () => {
  const { made } = learnAndServe(
    (i) => [{ url: `https://example.com/${i}` }],
    (i) => [{ url: `https://example.com/${i}` }],
  );
  expect(made).toEqual(['next {"url":"https://example.com/77"}']);
});

test("an argument can come from an earlier call than the site's", () => {
  const server = (tool, { n }) =>
    tool === "other" ? { owner: `o${n}` } : tool === "first" ? { repos: [`r${n}`] } : "done";
  const made = (tool, args) => call(tool, args, server(tool, args));
  const visit = (i) =>
    episode(
      i,
      made("other", { n: `x${i}` }),
      made("first", { n: `y${i}` }),
      made("next", { owner: `ox${i}`, repo: `ry${i}` }),
    );
  const { ask } = serving(flowFrom(times(10, visit), TOOLS), TOOLS, server);
  ask("other", { n: "A" });
  expect(ask("first", { n: "B" })).toEqual(['next {"owner":"oA","repo":"rB"}']);
});

test.each([
  [
    "a cursor",
    (q, page) => (page > 1 ? { cursor: `${q}-${page}`, q } : { q }),
    (q, page, last) => ({ next: page < last ? `${q}-${page + 1}` : null }),
  ],
  ["a page number", (q, page) => ({ page, q }), (_, page, last) => ({ more: page < last })],
  ["a page_number", (q, page) => ({ page_number: page, q }), (_, page, last) => ({ more: page < last })],
  ["a pageNum", (q, page) => ({ pageNum: page, q }), (_, page, last) => ({ more: page < last })],
  ["an offset", (q, page) => ({ offset: 20 * (page - 1), q }), (_, page, last) => ({ more: page < last })],
])("pages by %s are followed to the end and no further", (_, argsOf, resultOf) => {
  const pages = (q, last) => times(last, (i) => call("first", argsOf(q, i + 1), resultOf(q, i + 1, last)));
  const flow = flowFrom(
    times(12, (i) => episode(i, ...pages(`q${i}`, 2 + (i % 3)))),
    TOOLS,
  );
  const [opening, ...rest] = pages("new", 3);
  const server = (_, args) =>
    [opening, ...rest].find((page) => JSON.stringify(page.args) === JSON.stringify(args))?.result.text ?? "{}";
  expect(serving(flow, TOOLS, server).ask("first", opening.args)).toEqual(
    rest.map(({ args }) => `first ${JSON.stringify(args)}`),
  );
});

test("a record is read again after the write that changed it", () => {
  const server = (tool, { id }) => (tool === "first" ? [`${id}a`, `${id}b`] : "done");
  const visit = (i) => {
    const changed = { id: `r${i}${i % 2 ? "a" : "b"}` };
    const reads = server("first", { id: `r${i}` }) as string[];
    return episode(
      i,
      call("first", { id: `r${i}` }, reads),
      ...reads.map((id) => call("next", { id })),
      call("change", changed),
      call("next", changed),
    );
  };
  const { ask } = serving(flowFrom(times(10, visit), TOOLS), TOOLS, server);
  expect(ask("first", { id: "new" })).toHaveLength(2);
  expect(ask("change", { id: "newb" })).toEqual(['next {"id":"newb"}']);
});

test("a required argument that the server fills in itself does not block a lookup", () => {
  const tools = [read("first"), read("next", { type: "object", required: ["id", "session"] })];
  expect(
    learnAndServe(
      (i) => [`a${i}`],
      (i) => [{ id: `a${i}` }],
      {},
      tools,
    ).made,
  ).toEqual(['next {"id":"a77"}']);
});

test.each([
  ["loan", []],
  ["page", ['first {"page":501}']],
])("a call that takes only a %s is counted upward only if that is a page", (name, made) => {
  const tools = [read("first", { required: [name] })];
  const visit = (i) => episode(i, ...[0, 1].map((step) => call("first", { [name]: 2000 + 10 * i + step })));
  const { ask } = serving(flowFrom(times(10, visit), tools), tools, () => "done", { perCall: 1 });
  expect(ask("first", { [name]: 500 })).toEqual(made);
});
