import { describe, expect, test } from "vitest";
import {
  CLUB_TOOLS,
  club,
  clubVisit,
  flowFrom,
  read,
  resultOf,
  serving,
  times,
  write,
} from "../../../test/support/episodes.ts";
import { seededRandom } from "../../util/random.ts";
import { toolsLookedUp } from "../flows/bindings.ts";
import { toolOf } from "../sessions/mcp.ts";

const flow = flowFrom(
  times(10, (i) => clubVisit(i)),
  CLUB_TOOLS,
);
const MEMBER = { member: "m99" };
const LOANS = ['get_loan {"loan":"L99a"}', 'get_loan {"loan":"L99b"}'];
const BOOKS = ['get_book {"book":"B99a"}', 'get_book {"book":"B99b"}'];
const serve = (options?, tools = CLUB_TOOLS) => serving(flow, tools, club, options);
const replacing = (tool) => CLUB_TOOLS.map((each) => (each.name === tool.name ? tool : each));

test("lookups chain, and independent ones go out in one round", () => {
  expect(serve().ask("get_member", MEMBER).sort()).toEqual([...BOOKS, ...LOANS]);
  expect(serve().start("get_member", MEMBER).decide().lookups).toHaveLength(2);
});

test("each offer says where its arguments came from, and its evidence adds up to its chance", () => {
  const [offer] = serve().start("get_member", MEMBER).offers();
  expect(offer.origins).toEqual([
    { arg: "loan", value: "L99a", from: { tool: "get_member", args: MEMBER }, source: "get_member at $.loans[*]" },
  ]);
  const logOdds = offer.evidence.reduce((sum, { weight }) => sum + weight, 0);
  expect(offer.chance).toBeCloseTo(1 / (1 + Math.exp(-logOdds)));
});

test("habit gives the chance that the call comes next, which is lower for a call that comes later", () => {
  const chanceOfBook = (decider) => serve({ decider }).start("get_loan", { loan: "L99a" }).offers()[0].chance;
  expect(chanceOfBook("habit")).toBeLessThan(0.6);
  expect(chanceOfBook("reach")).toBeGreaterThan(0.8);
  expect(serve({ decider: "habit" }).ask("get_member", MEMBER)).toEqual(expect.arrayContaining(LOANS));
});

describe("what the agent holds", () => {
  test("is not looked up again until a write", () => {
    const { ask } = serve({ threshold: 0.01 });
    ask("get_member", MEMBER);
    expect(ask("get_member", MEMBER)).toEqual([]);
    expect([...ask("renew", { loan: "L99a" }), ...ask("get_member", MEMBER)]).toEqual(expect.arrayContaining(LOANS));
  });

  test("is not read again on a write's own result, unless agents were seen to do that", () => {
    const { ask } = serve();
    ask("get_member", MEMBER);
    expect(ask("renew", { loan: "L99a" })).toEqual([]);
    expect(ask("get_member", MEMBER)).toHaveLength(4);
  });

  test("includes what it asked for in the same turn", () => {
    const { speculator, ask } = serve();
    speculator.called({ tool: "get_loan", args: { loan: "L99a" } });
    expect(ask("get_member", MEMBER)).toEqual([LOANS[1], BOOKS[1]]);
  });

  test("leaves out a run that was abandoned", () => {
    const { start, ask } = serve();
    const run = start("get_member", MEMBER);
    for (const lookup of run.decide().lookups) run.settle(lookup, resultOf(club(lookup.tool, lookup.args)));
    run.offers();
    run.abandon();
    expect(ask("get_member", MEMBER)).toEqual(expect.arrayContaining(LOANS));
  });
});

describe("a write", () => {
  test("in flight stops all lookups", () => {
    const { speculator, start } = serve();
    speculator.called({ tool: "renew", args: {} });
    expect(start("get_member", MEMBER).decide()).toMatchObject({ lookups: [], handBack: "write-in-flight" });
  });

  test.each([
    ["that began", (speculator) => speculator.called({ tool: "renew", args: {} })],
    ["that began and ended", (speculator) => speculator.abandoned(speculator.called({ tool: "renew", args: {} }))],
    ["by an unknown tool", (speculator) => speculator.called({ tool: "novel", args: {} })],
    ["that may hide in a gap", (speculator) => speculator.gap()],
  ])("%s keeps earlier lookups from being delivered", (_, interrupt) => {
    const { speculator, start } = serve();
    const run = start("get_member", MEMBER);
    for (const lookup of run.decide().lookups) run.settle(lookup, resultOf("stale"));
    interrupt(speculator);
    expect(run.finish()).toMatchObject({ delivered: [], omitted: [{ why: "overtaken" }, { why: "overtaken" }] });
  });
});

describe("the rule on reads", () => {
  test.each([
    ["marked as a write", write("get_loan")],
    ["unmarked", { name: "get_loan" }],
    ["marked with a string", { name: "get_loan", annotations: { readOnlyHint: "true" } }],
    ["only run as a task", { ...read("get_loan"), execution: { taskSupport: "required" } }],
  ])("refuses a tool that is now %s, whatever the flags say", (_, tool) => {
    expect(serve({ only: ["get_loan"], threshold: 0 }, replacing(tool)).ask("get_member", MEMBER)).toEqual([]);
  });

  test("takes the user's word only where the server marks nothing", () => {
    const unmarked = replacing({ name: "get_loan" });
    const vouched = flowFrom(
      times(10, (i) => clubVisit(i)),
      unmarked,
      { reads: ["get_loan", "renew"] },
    );
    expect(vouched.tools.get_loan.read_by).toBe("user");
    expect(vouched.tools.renew).toBeUndefined();
    expect(serving(vouched, unmarked, club).ask("get_member", MEMBER)).toEqual(expect.arrayContaining(LOANS));
    expect(serving(vouched, replacing(write("get_loan")), club).ask("get_member", MEMBER)).toEqual([]);
  });
});

test("arguments that the live schema rejects are not sent", () => {
  const schema = { type: "object", properties: { loan: { type: "string", pattern: "a$" } } };
  expect(serve({}, replacing(read("get_loan", schema))).ask("get_member", MEMBER)).toEqual([LOANS[0], BOOKS[0]]);
  const grown = { type: "object", required: ["loan", "branch"] };
  expect(serve({}, replacing(read("get_loan", grown))).ask("get_member", MEMBER)).toEqual([]);
});

test("the counts and the list of tools narrow what is made", () => {
  expect(serve({ perCall: 3 }).ask("get_member", MEMBER)).toHaveLength(3);
  expect(serve({ only: ["get_loan"] }).ask("get_member", MEMBER)).toEqual(LOANS);
  const { ask } = serve({ perSession: 5 });
  expect([...ask("get_member", MEMBER), ...ask("get_member", { member: "m98" })]).toHaveLength(5);
});

describe("the budget of a request", () => {
  const askAfter = (count: number, between?: (speculator) => void) => {
    const { ask, speculator } = serve({ perRequest: 4, threshold: 0.01 });
    return times(count, (i) => {
      between?.(speculator);
      return ask("get_member", { member: `m${100 + i}` }).length;
    });
  };

  test("starts again at each message, however long the conversation", () => {
    for (const role of ["user", "assistant"]) {
      expect(askAfter(100, (speculator) => speculator.hear(role, "next"))).toEqual(times(100, () => 4));
    }
  });

  test("starts again every 20 calls where no message is heard", () => {
    expect(askAfter(41)).toEqual(times(41, (i) => (i % 20 === 0 ? 4 : 0)));
  });

  test("has no default where the conversation has a limit of its own", () => {
    const { ask } = serve({ perSession: 72, threshold: 0.01 });
    expect(times(19, (i) => ask("get_member", { member: `m${100 + i}` })).flat()).toHaveLength(72);
  });

  test("is given as the reason when it is used up", () => {
    const { offers, handBack } = serve({ perRequest: 0 }).start("get_member", MEMBER).decide();
    expect([offers[0].verdict, handBack]).toEqual(["over-request-limit", "over-budget"]);
  });
});

test.each(["reset", "write"] as const)(
  "after the host's %s, lookups are made again, and none under way is delivered",
  (change) => {
    const { ask, start, speculator } = serve();
    const first = ask("get_member", MEMBER);
    speculator.gap(change);
    expect(ask("get_member", MEMBER)).toEqual(first);
    const run = start("get_member", { member: "m98" });
    for (const lookup of run.decide().lookups) run.settle(lookup, resultOf(club(lookup.tool, lookup.args)));
    speculator.gap(change);
    expect(run.finish()).toMatchObject({ delivered: [], omitted: [{ why: "overtaken" }, { why: "overtaken" }] });
  },
);

describe.each([
  { "anthropic/requiresUserInteraction": true },
  { ui: { visibility: ["app"] } },
  { "openai/visibility": "private" },
])("a tool marked %j", (_meta) => {
  const marked = (name: string) => CLUB_TOOLS.map((tool) => (tool.name === name ? toolOf({ ...tool, _meta }) : tool));

  test("is neither learned nor looked up", () => {
    expect(
      toolsLookedUp(
        flowFrom(
          times(10, (i) => clubVisit(i)),
          marked("get_book"),
        ),
      ),
    ).toEqual(["get_loan"]);
    expect(serve({}, marked("get_book")).ask("get_member", MEMBER)).toEqual(LOANS);
  });

  test("carries lookups only if the model sees its result", () => {
    const isSeen = "anthropic/requiresUserInteraction" in _meta;
    expect(serve({}, marked("get_member")).ask("get_member", MEMBER)).toHaveLength(isSeen ? 4 : 0);
  });
});

test("a lookup that fails, hangs or is too large is left out, and nothing is built on it", () => {
  for (const [why, result] of [
    ["failed", { text: '{"book":"B1"}', failed: true }],
    ["unanswered", undefined],
    ["too-large", resultOf({ book: "B1", padding: "x".repeat(1000) })],
  ] as const) {
    const run = serve().start("get_member", MEMBER, 500);
    const [first, second] = run.decide().lookups;
    run.settle(first, result);
    run.settle(second, resultOf("fine"));
    expect(run.decide().lookups).toEqual([]);
    expect(run.finish()).toMatchObject({ delivered: [{ offer: second }], omitted: [{ offer: first, why }] });
  }
});

test("exploring makes one offer from under the threshold at the stated rate", () => {
  const random = seededRandom(1);
  const decisions = times(400, () =>
    serve({ threshold: 1, explore: { epsilon: 0.25, random } })
      .start("get_member", MEMBER)
      .decide(),
  );
  expect(decisions[0].offers.map(({ propensity }) => propensity)).toEqual([0.125, 0.125]);
  expect(decisions.flatMap(({ lookups }) => lookups).length / 400).toBeCloseTo(0.25, 1);
});
