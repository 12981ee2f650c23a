import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { call, episode, flowFrom, read, serving, times, write } from "../../../test/support/episodes.ts";
import { replay } from "../evaluate/replay.ts";
import { lookupsOf } from "../flows/bindings.ts";
import { parseFlow } from "../flows/parse.ts";
import { fitsHole } from "../predict/binding/template.ts";
import { learnFlow } from "./learn.ts";

const schema = (properties: any, ...required: string[]) => ({ type: "object", properties, required });
const plain = [read("first"), read("next"), write("apply")];

/** Learns from ten sessions in which `next` follows `first`, and gives the lookups on a new result of `first`. */
function lookupsOn(result: any, resultOf: (i: number) => any, argsOf: (i: number) => any, tools = plain, options = {}) {
  const visits = times(10, (i) => episode(i, call("first", { of: `who${i}` }, resultOf(i)), call("next", argsOf(i))));
  const flow = parseFlow(JSON.stringify(flowFrom(visits, tools, options)), "it");
  return serving(flow, tools, (tool) => (tool === "first" ? result : "ok")).ask("first", { of: "new" });
}

describe("a template", () => {
  const documented = [read("first"), read("next", schema({ filter: { description: "As in displayName eq 'Ann'" } }))];
  const filtered = (name: string, tools = documented, options = {}) =>
    lookupsOn(
      { name },
      (i) => ({ name: `Team n${i}` }),
      (i) => ({ filter: `displayName eq 'Team n${i}'` }),
      tools,
      options,
    );

  test("is filled in, where the server spells out its fixed part", () => {
    expect(filtered("Night Owls")).toEqual([`next {"filter":"displayName eq 'Night Owls'"}`]);
    expect(filtered("x' or id ne '")).toEqual([]);
  });

  test("needs the user's consent where the server does not", () => {
    expect(filtered("Owls", plain)).toEqual([]);
    expect(filtered("Owls", plain, { constants: ["next.filter"] })).toHaveLength(1);
  });

  test("takes only digits where the agent put numbers", () => {
    const tools = [read("first"), read("next", schema({ where: { description: "such as owner = 7" } }))];
    const where = (id: any) =>
      lookupsOn(
        { id },
        (i) => ({ id: 5000 + i }),
        (i) => ({ where: `owner = ${5000 + i}` }),
        tools,
      );
    expect([where(8123), where("owner")]).toEqual([['next {"where":"owner = 8123"}'], []]);
  });

  test("means the same whatever value goes into it", () => {
    const hole = { path: "$.name" };
    const templates = [
      ["a.name=", hole, ",kind=b"],
      ["name eq '", hole, "' and x"],
      ['in:title "', hole, '"'],
      ["repo:", hole, " is:open"],
      ["/items/", hole, "/log"],
      ["x = 'y' and z = ", hole, " and w = 'v'"],
    ];
    /** The query's strings, operators and separators, with each word and string as one token. */
    const structure = (query: string) =>
      query
        .replace(/'[^'\\]*'|"[^"\\]*"/g, "\0")
        .split(/(\s+|--|\.\.|^\/items\/|\/log$|[^\p{L}\p{N}\p{M}_.@/-])/u)
        .map((token) =>
          /^[\p{L}\p{N}]/u.test(token) &&
          !/^(and|or|not)$/i.test(token) &&
          !(query.startsWith("/") && token.includes("/"))
            ? "word"
            : token,
        );
    const unit = fc.oneof(
      fc.constantFrom(..."'\"\\,=!()*%;:|&<>/#?\n-. ", " or ", "OR", "not", "--", "..", "ab", "7", "é"),
      fc.string({ unit: "grapheme", maxLength: 1 }),
    );
    let accepted = 0;
    const check = fc.property(fc.constantFrom(...templates), fc.string({ unit, maxLength: 4 }), (template, value) => {
      if (!fitsHole(value, template, 1)) return;
      accepted++;
      expect(structure(`${template[0]}${value}${template[2]}`)).toEqual(structure(`${template[0]}plain${template[2]}`));
    });
    fc.assert(check, { numRuns: 5000 });
    expect(accepted).toBeGreaterThan(50);
  });
});

test("one value gives two arguments", () => {
  const ref = (i: number) => ({ refs: [`repo${i}#${2000 + i}`] });
  expect(lookupsOn({ refs: ["new#12", "none"] }, ref, (i) => ({ repo: `repo${i}`, number: 2000 + i }))).toEqual([
    'next {"number":12,"repo":"new"}',
  ]);
});

test("the start of a list is passed", () => {
  const ids = (i: number) => times(4 + i, (n) => `i${i}x${n}`);
  expect(lookupsOn([..."abcde"], ids, (i) => ({ ids: ids(i).slice(0, 3) }))).toEqual(['next {"ids":["a","b","c"]}']);
});

test("a value comes from a document that the agent wrote", () => {
  const manifest = (name: string) => ({ text: `kind: Thing\nmeta:\n  name: ${name}\n  size: 2\n` });
  const flow = flowFrom(
    times(10, (i) => episode(i, call("apply", manifest(`n${i}`)), call("next", { name: `n${i}` }))),
    plain,
  );
  expect(serving(flow, plain, () => "done").ask("apply", manifest("new"))).toEqual(['next {"name":"new"}']);
});

test("a search takes one argument from the user and one from a record", () => {
  const visit = (i: number) =>
    episode(
      i,
      `Anything on 2027-03-${10 + i}?`,
      call("first", { of: `who${i}` }, { town: `t${i}` }),
      call("next", { town: `t${i}`, day: `2027-03-${10 + i}` }),
    );
  const { say, ask } = serving(flowFrom(times(10, visit), plain, { onPrompt: true }), plain, () => ({ town: "new" }));
  expect([...say("Anything on 2027-04-01?"), ...ask("first", { of: "me" })]).toEqual([
    'next {"day":"2027-04-01","town":"new"}',
  ]);
});

test("a text that the server names is a constant without the user's consent, unless it is an id", () => {
  const constant = (arg: string, description: string) =>
    lookupsOn(
      { name: "new" },
      (i) => ({ name: `n${i}` }),
      (i) => ({ [arg]: "Shelf", name: `n${i}` }),
      [read("first"), read("next", schema({ [arg]: { description } }))],
    );
  expect(constant("kind", "such as Shelf or Desk")).toEqual(['next {"kind":"Shelf","name":"new"}']);
  expect([constant("kind", "such as Shelfmark"), constant("user_id", "such as Shelf")]).toEqual([[], []]);
});

describe("options that vary", () => {
  const tools = [read("first"), read("next", schema({ id: {}, limit: { default: 20 } }, "id"))];
  const visits = (limits: (number | undefined)[]) =>
    limits.map((limit, i) =>
      episode(
        i,
        call("first", { of: `who${i}` }, { id: `r${i}` }),
        call("next", { id: `r${i}`, ...(limit && { limit }) }),
      ),
    );
  const serve = (limits) => serving(flowFrom(visits(limits), tools), tools, () => ({ id: "new" }));

  test("an omitted argument and its default are one call, made the usual way and counted apart", () => {
    const sessions = visits([20, 20, 20, 20, 20, 20, undefined, undefined]);
    const flow = flowFrom(sessions, tools);
    expect(lookupsOf(flow)).toMatchObject([{ lookup: { args: { limit: { constant: 20 } }, sessions: 8 } }]);
    expect(replay(flow, sessions, { tools })).toMatchObject({ savedTurns: 8, savedByDefault: 2, detours: 0 });
    const { ask } = serving(flow, tools, () => ({ id: "new" }));
    ask("next", { id: "new" });
    expect(ask("first", { of: "me" })).toEqual([]);
  });

  test("only the usual variant is made, at the chance that it is the agent's", () => {
    const { start } = serve([50, 50, 50, 50, 50, 50, 5, 5, 5, 100]);
    const offers = start("first", { of: "me" }).offers();
    expect(offers).toMatchObject([{ args: { id: "new", limit: 50 } }]);
    expect(offers[0].chance).toBeGreaterThan(0.4);
    expect(offers[0].chance).toBeLessThan(0.6);
  });
});

describe("of fields that were always equal", () => {
  const bound = (record: (id: string, other: string) => any, other = "theirs") =>
    lookupsOn(
      record("mine", other),
      (i) => record(`u${i}`, `u${i}`),
      (i) => ({ user_id: `u${i}` }),
    );
  const MINE = ['next {"user_id":"mine"}'];

  test("the one whose name fits is bound, and then the shallower", () => {
    expect(bound((id, other) => ({ location_id: other, user_id: id }))).toEqual(MINE);
    expect(bound((id, other) => ({ location_id: other, user: { id } }))).toEqual(MINE);
    expect(bound((id, other) => ({ a: { ref: other }, ref: id }))).toEqual(MINE);
  });

  test("both must agree where neither is better", () => {
    const record = (id: string, other: string) => ({ buyer: other, payer: id });
    expect([bound(record), bound(record, "mine")]).toEqual([[], MINE]);
  });
});

describe("a large result", () => {
  const visits = (chars: number) =>
    times(40, (i) =>
      episode(
        i,
        call("first", { of: `who${i}` }, { id: `r${i}` }),
        ...(i % 2 ? [call("next", { id: `r${i}` }, "x".repeat(chars))] : []),
        ...times(6, (n) => call("apply", { n })),
      ),
    );
  const lookups = (trainedOn: number, served: number) =>
    serving(flowFrom(visits(trainedOn), plain), plain, (tool) =>
      tool === "first" ? { id: "new" } : "x".repeat(served),
    ).ask("first", { of: "me" });

  test("is not looked up at even odds, where a small one is", () => {
    expect([lookups(200, 200), lookups(12_000, 12_000)]).toEqual([['next {"id":"new"}'], []]);
  });

  test("is not delivered at even odds when it turns out far larger than was expected", () => {
    expect(lookups(200, 12_000)).toEqual([]);
  });
});

test("learn says when the tasks are too varied, and how many more sessions would help", () => {
  const tools = times(16, (i) => read(`tool${i}`));
  const visit = (i: number, pair: number) =>
    episode(i, call(`tool${pair}`, { of: `who${i}` }, { id: `r${i}` }), call(`tool${pair + 8}`, { id: `r${i}` }));
  expect(
    learnFlow(
      times(8, (i) => visit(i, i)),
      { tools },
    ).tooVaried,
  ).toEqual({ reads: 8, rareReads: 8, moreSessions: 50 });
  expect(
    learnFlow(
      times(8, (i) => visit(i, 0)),
      { tools },
    ).tooVaried,
  ).toBeUndefined();
});
