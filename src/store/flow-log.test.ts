import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../test/support/programs.ts";
import { ExactNumber } from "../episode/json.ts";
import { type DecisionLine, flowLogLine, parseFlowLogLine, readFlowLog } from "./flow-log.ts";

const offer = { tool: "b", binding: "a → b", chance: 1, threshold: 0.3, propensity: 1, evidence: [], origins: [] };
const LINE: DecisionLine = {
  kind: "decision",
  session: "s",
  at_unix_ms: 1,
  mode: "serve",
  call: "4",
  site: "a",
  round: 0,
  decider: "reach",
  offers: [{ ...offer, verdict: "make", arguments: { id: new ExactNumber("9007199254740993"), all: [1, null] } }],
  ms: 2,
};

test("a line reads back, with its arguments' digits, however its figures are spelled", () => {
  const text = flowLogLine({ ...LINE, conversation: undefined });
  expect(parseFlowLogLine(text, "a.jsonl")).toEqual(LINE);
  expect(parseFlowLogLine(text.replace('"chance":1', '"chance":1.0').replace("0.3", "3e-1"), "a.jsonl")).toEqual(LINE);
});

test("a newer version is refused", () => {
  expect(() => parseFlowLogLine('{"stretto_flow_log":2}', "a.jsonl")).toThrow("the flow log a.jsonl has version 2");
});

test("a damaged line is named and skipped, and a torn last line is a normal end", async () => {
  const path = join(scratch(), "s.flow.jsonl");
  writeFileSync(path, `\ufeff{"kind":\r\n${flowLogLine(LINE)}\r\n{"stretto_fl`);
  const [lines, warnings]: [unknown[], string[]] = [[], []];
  for await (const line of readFlowLog(path, (warning) => warnings.push(warning))) lines.push(line);
  expect([lines, warnings]).toEqual([[LINE], [expect.stringContaining("line 1")]]);
});
