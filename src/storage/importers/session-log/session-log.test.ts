import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { runs } from "../../../../test/support/fuzz.ts";
import { jsonLines, outline, readContent } from "../../../../test/support/sessions.ts";
import { stringifyJson } from "../../../core/json/json.ts";
import { appendixText } from "../../../core/sessions/appendix.ts";
import { callsOf } from "../../../core/sessions/episode.ts";

const HEADER = { stretto_mcp_log: 2, session: "S", started_unix_ms: 5, domain: "d", agent_model: null };
const entry = (t_ms: number, from: string, message: unknown, more = {}) => ({ t_ms, from, message, ...more });
const request = (id: unknown, name: string, args = {}, params = {}) => ({
  id,
  method: "tools/call",
  params: { name, arguments: args, ...params },
});
const content = (...texts: string[]) => ({ content: texts.map((text) => ({ type: "text", text })) });
const call = (t: number, id: unknown, name: string, args = {}, more = {}) =>
  entry(t, "client", request(id, name, args), more);
const result = (t: number, id: unknown, result: unknown) => entry(t, "server", { id, result });
const answer = (t: number, id: unknown, text = "ok") => result(t, id, content(text));
const said = (t: number, role: string, text = "hi") => entry(t, "context", { role, content: text });
const event = (t_ms: number, name: string, from = "proxy") => ({ t_ms, from, event: name });
const ask = (t: number, id: unknown, method: string, params = {}) => entry(t, "client", { id, method, params });

async function episodes(...entries: unknown[]) {
  const read = await readContent(jsonLines([HEADER, ...entries]));
  expect(read.warnings).toEqual([]);
  return read.episodes;
}
const episode = async (...entries: unknown[]) => (await episodes(...entries))[0];
const texts = async (...entries: unknown[]) => callsOf(await episode(...entries)).map((call) => call.result?.text);

describe("calls and results", () => {
  test("the header describes the episode, in version 1 too", async () => {
    const { episodes } = await readContent(
      jsonLines([{ ...HEADER, stretto_mcp_log: 1 }, call(1, 0, "a"), answer(2, 0)]),
    );
    expect(episodes).toMatchObject([{ id: "S", domain: "d", agent: undefined, mode: "record", startedUnixMs: 5 }]);
    expect(callsOf(episodes[0])).toEqual([
      { id: "0", tool: "a", args: {}, result: { text: "ok", failed: false }, sentMs: 1, answeredMs: 2 },
    ]);
  });

  test("ids compare as JSON, and numbers keep their digits", async () => {
    const exact = (line: unknown) => JSON.stringify(line).replace(/"N(\d+)"/g, "$1");
    const calls = callsOf(
      await episode(
        ...[call(1, 1, "a"), call(1, "1", "b"), call(1, "N9007199254740993", "c", { n: "N9007199254740993" })].map(
          exact,
        ),
        ...[answer(2, "N9007199254740992", "other"), answer(2, "1", "B"), answer(2, 1, "A")].map(exact),
        exact(answer(2, "N9007199254740993", "C")),
      ),
    );
    expect(calls.map((call) => call.result?.text)).toEqual(["A", "B", "C"]);
    expect(stringifyJson(calls[2].args)).toBe('{"n":9007199254740993}');
  });

  test("the server's own requests, and lines that are not JSON, answer nothing", async () => {
    const noise = [
      ask(2, 1, "ping"),
      entry(2, "server", { id: 2, method: "roots/list" }),
      { t_ms: 2, from: "server", raw: "x" },
    ];
    expect(await texts(call(1, 2, "a"), ...noise, entry(3, "client", { id: 2, result: {} }), answer(4, 2))).toEqual([
      "ok",
    ]);
  });

  test("a batch is one turn", async () => {
    const answers = [2, 1].map((id) => ({ id, result: content(`r${id}`) }));
    const log = [entry(1, "client", [request(1, "a"), request(2, "b")]), entry(9000, "server", answers)];
    expect(outline(await episode(...log))).toEqual(["a+b"]);
    expect(await texts(...log)).toEqual(["r1", "r2"]);
  });

  test("errors of both kinds, and the proxy's refusals, are failed results", async () => {
    const calls = callsOf(
      await episode(
        ...[1, 2, 3].map((id) => call(1, id, "a")),
        entry(2, "server", { id: 1, error: { code: -32602, message: "bad" } }),
        result(2, 2, { ...content("no"), isError: true }),
        entry(2, "proxy", { id: 3, result: { ...content("refused"), isError: true } }),
      ),
    );
    expect(calls.map((call) => call.result)).toEqual(["bad", "no", "refused"].map((text) => ({ text, failed: true })));
  });

  test("rounds of input_required are one call", async () => {
    const retry = entry(5000, "client", request(2, "a", { x: 1 }, { requestState: "s", inputResponses: {} }));
    const asking = result(2, 1, { resultType: "input_required", requestState: "s" });
    expect(await texts(call(1, 1, "a", { x: 1 }), asking, retry, answer(5001, 2, "done"))).toEqual(["done"]);
  });

  test("a task's result is its call's, in both revisions", async () => {
    const old = [
      result(2, 1, { task: { taskId: "t" } }),
      ask(3, 2, "tasks/result", { taskId: "t" }),
      answer(9, 2, "done"),
    ];
    const modern = [
      result(2, 1, { resultType: "task", taskId: "t", status: "working" }),
      ask(3, 2, "tasks/get", { taskId: "t" }),
      result(4, 2, { taskId: "t", status: "working" }),
      ask(5, 3, "tasks/get", { taskId: "t" }),
      result(6, 3, { taskId: "t", status: "completed", result: content("done") }),
    ];
    for (const rest of [old, modern]) expect(await texts(call(1, 1, "a"), ...rest)).toEqual(["done"]);
  });

  test("a cancelled call has no result, even if one comes late, and does not hold its turn open", async () => {
    const log = [
      call(1, 1, "a"),
      ask(2, undefined, "notifications/cancelled", { requestId: 1 }),
      answer(3, 1),
      call(900, 2, "b"),
    ];
    expect(await texts(...log)).toEqual([undefined, undefined]);
    expect(outline(await episode(...log))).toEqual(["a", "b"]);
  });

  test("pages of the tool list add up, and a tool once marked as a write stays one", async () => {
    const tool = (name: string, readOnlyHint: boolean) => ({ name, annotations: { readOnlyHint } });
    const { tools } = await episode(
      ask(1, 1, "tools/list"),
      result(1, 1, { tools: [tool("a", false)], nextCursor: "" }),
      entry(2, "proxy", { id: "p", method: "tools/list", params: { cursor: "" } }),
      result(2, "p", { tools: [tool("b", true), tool("a", true)] }),
    );
    expect(tools).toEqual([tool("a", false), tool("b", true)]);
  });

  test("wait_for_previous is dropped unless the tool declares it", async () => {
    const tools = [{ name: "b", inputSchema: { properties: { wait_for_previous: {} } } }];
    const args = { x: 1, wait_for_previous: true };
    const read = await episode(
      call(1, 1, "a", args),
      call(1, 2, "b", args),
      ask(2, 3, "tools/list"),
      result(2, 3, { tools }),
    );
    expect(callsOf(read).map((call) => call.args)).toEqual([{ x: 1 }, args]);
  });
});

const served = (carrier: object) => [
  call(1, 4, "a", {}, { mode: "serve" }),
  answer(2, 4, "own"),
  entry(3, "proxy", request("s1", "b", { id: "é1" }), carrier),
  entry(3, "proxy", request("s2", "b", { id: "2" }), carrier),
  answer(4, "s1", "first"),
  entry(2000, "proxy", {
    id: 4,
    result: content("own", appendixText([{ call: { tool: "b", args: { id: "é1" } }, text: "first" }])),
  }),
];

test.each([{ for: 4 }, {}])(
  "a served call keeps the server's result, with its lookups beside it (%j)",
  async (carrier) => {
    const read = await episode(...served(carrier));
    expect(read.mode).toBe("serve");
    expect(callsOf(read)).toMatchObject([
      {
        result: { text: "own" },
        answeredMs: 2000,
        lookups: [
          { tool: "b", args: { id: "é1" }, result: { text: "first" }, delivered: true },
          { tool: "b", args: { id: "2" }, delivered: false },
        ],
      },
    ]);
  },
);

test("the proxy's refusal of the server's own request is no answer to a call with that id", async () => {
  const asking = entry(2001, "server", { id: 4, method: "elicitation/create" });
  const [{ lookups }] = callsOf(await episode(...served({}), asking, entry(2002, "proxy", { id: 4, error: {} })));
  expect(lookups?.[0].delivered).toBe(true);
});

test("each conversation is an episode, and a gap that names none falls in all", async () => {
  const [one, two] = await episodes(
    call(1, 1, "a", {}, { conversation: "x", mode: "holdout" }),
    call(1, 2, "b", {}, { conversation: "y" }),
    event(2, "gap"),
    call(3, 3, "c", {}, { conversation: "x" }),
    event(4, "end"),
  );
  expect([one.id, one.mode, outline(one)]).toEqual(["S#x", "holdout", ["a", "gap", "c"]]);
  expect([two.id, two.mode, outline(two)]).toEqual(["S#y", "record", ["b", "gap"]]);
});

describe("turns", () => {
  const first = (text: string) => [call(0, 1, "a"), answer(100, 1, text)];
  test.each([
    ["joins while a call is unanswered", [call(0, 1, "a"), call(5000, 2, "b"), answer(6000, 1)], ["a+b"]],
    ["joins within 500 ms", [...first("ok"), call(600, 2, "b", { id: "z" })], ["a+b"]],
    ["parts after 500 ms", [...first("ok"), call(601, 2, "b")], ["a", "b"]],
    ["parts when something was said", [...first("ok"), said(101, "assistant"), call(102, 2, "b")], ["a", "reply", "b"]],
    ["parts on a value from the result", [...first('["K1"]'), call(101, 2, "b", { ids: ["K1"] })], ["a", "b"]],
    ["parts on an escaped value", [...first('["\\u00e9"]'), call(101, 2, "b", { id: "é" })], ["a", "b"]],
    ["parts on a path made from a name", [...first("[FILE] x.md"), call(101, 2, "b", { p: "/r/x.md" })], ["a", "b"]],
    ["joins on part of a longer value", [...first("3125"), call(101, 2, "b", { n: 12 })], ["a+b"]],
    [
      "joins on a value known before",
      [said(0, "user", "K1?"), ...first("K1"), call(101, 2, "b", { id: "K1" })],
      ["user", "a+b"],
    ],
    ["parts long after a call that is never answered", [call(0, 1, "a"), call(61_000, 2, "b")], ["a", "b"]],
    ["parts at a hook's mark", [...first("ok"), event(101, "turn", "context"), call(102, 2, "b")], ["a", "b"]],
    ["joins up to a hook's mark", [...first("ok"), call(9000, 2, "b"), event(9001, "turn", "context")], ["a+b"]],
    ["counts from when the host got a served result", [...served({}), call(2100, 5, "c")], ["a+c"]],
    ["parts on a value from a delivered lookup", [...served({}), call(2100, 5, "c", { id: "first" })], ["a", "c"]],
  ])("%s", async (_, entries, expected) => {
    expect(outline(await episode(...entries))).toEqual(expected);
  });
});

describe("damage", () => {
  const log = Buffer.from(
    jsonLines([HEADER, said(0, "user", "żółć 🙂"), ...served({}), call(9000, 5, "c"), answer(9001, 5)]),
  );

  test("a log cut at any byte reads as far as it goes", async () => {
    const cuts = fc.oneof(fc.nat(30), fc.nat(log.length));
    const property = fc.asyncProperty(cuts, async (length) => {
      const cut = log.subarray(0, length);
      const { episodes, warnings } = await readContent(cut);
      expect(warnings).toEqual([]);
      const whole = log
        .toString()
        .split("\n")
        .filter((line) => line.includes('"client"') && cut.includes(line));
      expect(episodes.flatMap(callsOf)).toHaveLength(whole.length);
    });
    await fc.assert(property, runs(300));
  });

  test("entries of any shape never crash the reader", async () => {
    const member = fc.constantFrom("id", "method", "params", "result", "error");
    const value = fc.oneof(fc.jsonValue(), fc.constantFrom(1, "tools/call", "tools/list", { name: "a" }));
    const entries = fc.array(
      fc.tuple(fc.constantFrom("client", "server", "proxy", "context"), fc.dictionary(member, value)),
    );
    const property = fc.asyncProperty(entries, async (list) => {
      expect(await episodes(...list.map(([from, message], t) => entry(t, from, message)))).toHaveLength(1);
    });
    await fc.assert(property);
  });

  test("a result that nests without end costs only its text", async () => {
    const deep = `{"t_ms":2,"from":"server","message":{"id":1,"result":{"n":1.0,"structuredContent":${"[".repeat(1e5)}${"]".repeat(1e5)}}}}`;
    expect(await texts(call(1, 1, "a"), deep)).toEqual([""]);
  });

  test.each([
    [[HEADER, call(1, 1, "a"), "{oops", answer(2, 1)], /file\.json: line 3 is not JSON/],
    [[HEADER, "", { some: "thing" }], /line 3 is not an entry/],
    [['{"stretto_mcp_lo', call(1, 1, "a")], /line 1 is not JSON/],
    [[call(1, 1, "a")], /line 1 is not the header/],
    [[{ ...HEADER, stretto_mcp_log: 3 }], /version 3.*Upgrade stretto/],
  ])("a damaged or newer log is named and skipped (%#)", async (lines, warning) => {
    expect(await readContent(jsonLines(lines))).toMatchObject({
      episodes: [],
      warnings: [expect.stringMatching(warning)],
    });
  });

  test("lines may end in a bare CR", async () => {
    expect(await readContent(log.toString().replaceAll("\n", "\r"))).toEqual(await readContent(log));
  });

  test("logs joined end to end read as they do apart", async () => {
    const read = await episodes(call(1, 1, "a"), { ...HEADER, session: "T" }, call(1, 1, "b"));
    expect(read.map((episode) => [episode.id, ...outline(episode)])).toEqual([
      ["S", "a"],
      ["T", "b"],
    ]);
  });
});

test("the host's changes are gaps with a cause, and a notice that was logged as the user's is dropped", async () => {
  const notice = said(1, "user", "<task-notification>yes</task-notification>");
  const changes = ["write", "write", "reset"].map((name) => event(4, name, "context"));
  const { steps } = await episode(notice, call(2, 1, "a"), answer(3, 1), ...changes);
  expect(steps).toMatchObject([{ kind: "calls" }, { kind: "gap", cause: "write" }, { kind: "gap", cause: "reset" }]);
});

test("a turn has the counts that follow its end, and one without calls here rides on the next", async () => {
  const mark = (t: number) => event(t, "turn", "context");
  const used = (t: number, input_tokens?: number) => ({
    ...event(t, "usage", "context"),
    model: "m",
    usage: { input_tokens },
  });
  const { agent, steps } = await episode(
    ...[said(1, "user"), used(1), call(2, 1, "a"), answer(3, 1), mark(4), used(4, 100)],
    ...[mark(5), event(5, "write", "context"), used(5, 200), said(6, "assistant"), used(6, 300)],
    ...[said(7, "user"), used(7, 400), call(8, 2, "a"), answer(9, 2), mark(10)],
  );
  const counts = (input: number) => ({ model: "m", tokens: { input, output: 0 } });
  expect(agent).toBe("m");
  expect(steps.flatMap((step) => (step.kind === "calls" || step.kind === "reply" ? [step.usage] : []))).toEqual([
    counts(100),
    { ...counts(300), earlier: [counts(200)] },
    undefined,
  ]);
});

test("a sibling's lookup has the times at which it was sent and answered, however late it was logged", async () => {
  const read = await episode(
    ...[call(1, 1, "a"), answer(2, 1)],
    entry(20, "proxy", request("s", "b"), { on: "crm", for: 1, waited_ms: 17 }),
    entry(20, "server", { id: "s", result: content("B") }, { on: "crm", waited_ms: 4 }),
  );
  expect(callsOf(read)[0].lookups).toMatchObject([{ tool: "crm::b", sentMs: 3, answeredMs: 16 }]);
});
