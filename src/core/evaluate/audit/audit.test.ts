import { expect, test } from "vitest";
import { flowOf, served, TOOLS, visit, visits } from "../../../../test/rollout/library.ts";
import { callsOf, type Episode } from "../../sessions/episode.ts";
import type { Tool } from "../../sessions/tool.ts";
import { audit } from "./audit.ts";

const training = visits(0, 20);
const flow = flowOf(training);
const LOANS = "get_member → get_loan(loan_id ← get_member at $.loans[*])";
const kinds = (episodes: Episode[], tools: Tool[] = TOOLS) =>
  audit(flow, episodes, { tools }).findings.map(({ kind }) => kind);
const inTime = (episodes: Episode[]) => episodes.map((episode, i) => ({ ...episode, startedUnixMs: i }));
const withLoanTool = (change: Partial<Tool>) =>
  TOOLS.map((tool) => (tool.name === "get_loan" ? { ...tool, ...change } : tool));
const schema = (properties: object, ...required: string[]) => ({
  inputSchema: { type: "object", properties, required },
});

function withMemberResult(episode: Episode, text: string): Episode {
  callsOf(episode)[1].result = { text, failed: false };
  return episode;
}

test("a flow fits its own sessions, new ones like them, and those that it served", () => {
  const sessions = [training, visits(100, 20), visits(100, 20).map((episode) => served(episode))];
  expect(sessions.map((episodes) => kinds(episodes))).toEqual([[], [], []]);
});

test("use under the prediction is drift, and use above it is not", () => {
  expect(audit(flow, visits(100, 12, { loans: 0.2 })).findings).toMatchObject([{ kind: "used-less", binding: LOANS }]);
  const { drift, lookups } = audit(flowOf(visits(0, 30, { loans: 0.6 })), visits(100, 30));
  const loans = lookups.find(({ binding }) => binding === LOANS);
  expect([drift, loans.observed, loans.predicted < 0.85]).toEqual([false, 1, true]);
});

test("a renamed field names the binding, also after a long good history and in served sessions", () => {
  const renamed = visits(500, 3, { field: "borrowed" });
  const found = [{ kind: "unresolved", binding: LOANS }];
  expect(audit(flow, renamed).findings).toMatchObject(found);
  expect(audit(flow, inTime([...visits(100, 60), ...renamed]).reverse()).findings).toMatchObject(found);
  expect(
    audit(
      flow,
      renamed.map((episode) => ({ ...episode, mode: "serve" })),
    ).findings,
  ).toMatchObject(found);
  expect(kinds(inTime([...renamed, ...visits(100, 5)]))).toEqual([]);
});

test("one session with a renamed field is drift, if the agent still made the call", () => {
  expect(kinds(visits(500, 1, { field: "borrowed" }))).toEqual(["unresolved"]);
  expect(kinds(visits(500, 1, { field: "borrowed", loans: 0 }))).toEqual([]);
});

test.each([
  ['{"loans":[]}', []],
  ['{"loans":null}', []],
  ["No member found", []],
  ['{"loans":[{"id":"L-1"}]}', ["unresolved"]],
  ['{"member":{"loans":["L-1"]}}', ["unresolved"]],
  ["Ann has borrowed two books", ["unresolved"]],
])("the result %s gives %j", (text, expected) => {
  expect(kinds(visits(100, 6).map((episode) => withMemberResult(episode, text)))).toEqual(expected);
});

test("a field that was only sometimes there in training is no drift", () => {
  const mixed = inTime([...visits(0, 15), ...visits(15, 5, { field: "borrowed", loans: 0 })]);
  expect(audit(flowOf(mixed), mixed).findings).toEqual([]);
});

test.each<[string, Tool[], string[]]>([
  ["loses its mark", withLoanTool({ annotations: {} }), ["not-read-only"]],
  ["is marked as a write", withLoanTool({ annotations: { readOnlyHint: false } }), ["not-read-only"]],
  ["is gone", TOOLS.filter(({ name }) => name !== "get_loan"), ["tool-changed"]],
  ["that is a site is gone", TOOLS.filter(({ name }) => name !== "find_member"), ["tool-changed"]],
  ["renames its argument", withLoanTool(schema({ id: {} }, "id")), ["tool-changed"]],
  ["requires more", withLoanTool(schema({ loan_id: {}, as_of: {} }, "loan_id", "as_of")), ["tool-changed"]],
  ["wants another type", withLoanTool(schema({ loan_id: { type: "integer" } }, "loan_id")), ["tool-changed"]],
  ["gains an optional argument", withLoanTool(schema({ loan_id: {}, as_of: {} }, "loan_id")), []],
])("a tool %s", (_, tools, expected) => {
  expect(kinds(visits(100, 6), tools)).toEqual(expected);
});

test("the newest session's tool list is the one that counts", () => {
  const latest = { ...visit(200), tools: TOOLS.filter(({ name }) => name !== "get_loan") };
  expect(kinds(inTime([...visits(100, 5), latest]))).toEqual(["tool-changed"]);
  expect(kinds(inTime([latest, ...visits(100, 5)]))).toEqual([]);
});

test.each([
  [{ fails: true }, "failing"],
  [{ repeats: true }, "repeated"],
])("served sessions with %j are drift, but one of them among many is not", (fault, kind) => {
  const sessions = (faulty: number) => visits(100, 10).map((episode, i) => served(episode, i < faulty ? fault : {}));
  expect([kinds(sessions(10)), kinds(sessions(1))]).toEqual([[kind], []]);
});

test("reading a record again after a write is not a repeat", () => {
  const sessions = visits(100, 10).map((episode) => {
    const { steps } = served(episode);
    return { ...episode, steps: [...steps, episode.steps[3]] };
  });
  expect(audit(flow, sessions).served).toContainEqual({
    tool: "get_loan",
    made: 20,
    failed: 0,
    delivered: 20,
    repeated: 0,
  });
});
