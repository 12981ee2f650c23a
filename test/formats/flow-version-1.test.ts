// Version 1 keyed a flow's weights by their wording.
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeEvidence } from "../../src/core/flows/evidence.ts";
import { parseFlow } from "../../src/core/flows/parse.ts";
import { replaySetup } from "../../src/core/replay/setup.ts";
import { simulate } from "../../src/core/replay/simulate.ts";
import { stretto } from "../support/programs.ts";
import { fileWith, READERS, STORED, storedText } from "./readers.ts";

const stored = (name: string) => join(STORED, "0.1.0", name);
const text = storedText("shop.flow.json", "0.1.0");
const flow = parseFlow(text, "shop");

test("a migrated flow weighs each offer of a recorded session as the release logged it", async () => {
  const episodes = await READERS["session.jsonl"](stored("session.jsonl"), expect.fail);
  const { recordings, options } = replaySetup(flow, episodes);
  const weighed = ({ offers }) =>
    offers
      .map(({ binding, verdict, evidence }) => `${binding} ${verdict} ${evidence.map(({ weight }) => weight)}`)
      .sort();
  const logged = (await READERS["session.flow.jsonl"](stored("session.flow.jsonl"), expect.fail)).filter(
    ({ kind }) => kind === "decision",
  );
  const { decisions } = simulate(recordings[0], flow, options);
  expect(logged).toHaveLength(4);
  expect(decisions.map(({ decision }) => weighed(decision))).toEqual(logged.map(weighed));
});

test("flow-diff finds nothing between a flow and its migration, and flow-show prints them alike", async () => {
  const files = [stored("shop.flow.json"), fileWith("shop.flow.json", JSON.stringify(flow))];
  const diff = await stretto(["flow-diff", ...files, "--json"]);
  expect([diff.status, JSON.parse(diff.stdout)]).toMatchObject([0, { needsReview: false, changes: [], drift: [] }]);
  const [before, after] = await Promise.all(files.map((file) => stretto(["flow-show", file])));
  expect([before.stdout, after.stdout]).toEqual([expect.stringContaining(" when "), before.stdout]);
});

test.each([
  ["base rate", "base-rate"],
  ["its list has three or four", "list-size.3-4"],
  ["the agent just called a $& is true", "after:a $& is true"],
  ['the user says "窖"', "says:窖"],
  ["$.state is value 12", "field:$.state=12"],
  ['$["a=b is c"] is absent', 'field:$["a=b is c"]=absent'],
  ["$.parts[*].open is false", "field:$.parts[*].open=false"],
  ["$.parts is one item", "field:$.parts=one-item"],
  ["$.parts is several items", "field:$.parts=several-items"],
  ["$.state is another value", "field:$.state=other"],
  ["constructor", "constructor"],
])("the weight of %s is keyed %s, and is shown in words", (phrase, id) => {
  const shared_weights = { with_conversation: { [phrase]: 1.5 }, without_conversation: {} };
  const migrated = parseFlow(JSON.stringify({ ...JSON.parse(text), shared_weights }), "shop");
  expect(migrated.shared_weights.with_conversation).toEqual({ [id]: 1.5 });
  expect(describeEvidence(id)).toBe(phrase);
});
