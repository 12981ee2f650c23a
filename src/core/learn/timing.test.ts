import { expect, test } from "vitest";
import { call, episode, flowFrom, read, serving, times, write } from "../../../test/support/episodes.ts";
import { audit } from "../evaluate/audit/audit.ts";
import { promote } from "../evaluate/promote/promote.ts";
import { replay } from "../evaluate/replay.ts";
import { lookupsOf } from "../flows/bindings.ts";
import { showFlow } from "../review/show.ts";
import { flowInWords } from "../review/show-text.ts";
import { learnFlow } from "./learn.ts";

const tools = [write("start"), read("status"), read("outcome")];
const build = (i: number, states: string[]) =>
  episode(
    i,
    call("start", { name: `n${i}` }, { job: `j${i}` }),
    ...states.map((state) => call("status", { job: `j${i}` }, { state })),
    call("outcome", { job: `j${i}` }, { failures: [`f${i}`] }),
  );
const polled = times(12, (i) => build(i, ["running", "running", "done"]));

test("a read that changes by itself is not looked up, and one that waits for it only once the state is reached", () => {
  const { flow, premature } = learnFlow(polled, { tools });
  expect(premature).toEqual(
    expect.arrayContaining([expect.stringMatching(/^start → status/), expect.stringMatching(/^start → outcome/)]),
  );
  const lookupsAt = (state: string) => {
    const { ask } = serving(flow, tools, (tool) => (tool === "start" ? { job: "new" } : { state }), { threshold: 0 });
    return [...ask("start", { name: "new" }), ...ask("status", { job: "new" })];
  };
  expect(lookupsAt("running")).toEqual([]);
  expect(lookupsAt("a state never seen")).toEqual([]);
  expect(lookupsAt("done")).toEqual(['outcome {"job":"new"}']);
  expect(flowInWords(showFlow(flow))).toContain("only once $.state is value 1");
});

test("without features the state cannot be told, so nothing is looked up, and learn says why", () => {
  const { flow, shortfall } = learnFlow(polled, { tools, features: false });
  expect(lookupsOf(flow)).toEqual([]);
  expect(shortfall?.reason).toContain("too early");
});

test("a wait seen in a few sessions is enough", () => {
  const mostlyQuick = times(20, (i) => build(i, i < 2 ? ["running", "done"] : ["done"]));
  expect(flowFrom(mostlyQuick, tools).sites.start).toBeUndefined();
});

test("replay, promote and audit report a lookup whose result would have differed as harm", () => {
  const flow = flowFrom(
    times(12, (i) => build(100 + i, ["done"])),
    tools,
  );
  expect(replay(flow, polled, { tools })).toMatchObject({ savedTurns: 0, harmful: 24, detours: 24 });
  expect(promote(flow, polled, { tools }).lookups).toContainEqual(
    expect.objectContaining({ site: "start", tool: "outcome", verdict: "dropped", harmful: 12 }),
  );
  expect(audit(flow, polled, { tools }).findings).toContainEqual(
    expect.objectContaining({ kind: "harm", tool: "outcome" }),
  );
});

test("audit reports a delivered lookup that the agent asked for again, with another result", () => {
  const flow = flowFrom(
    times(12, (i) => build(100 + i, ["done"])),
    tools,
  );
  const served = build(1, ["done"]);
  served.steps[0].calls[0].lookups = [{ ...call("outcome", { job: "j1" }, { failures: [] }), delivered: true }];
  expect(audit(flow, [served], { tools }).findings).toContainEqual(
    expect.objectContaining({ kind: "harm", tool: "outcome" }),
  );
});
