import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readFlowLog } from "../../src/storage/formats/flow-log.ts";
import { scratch } from "../support/programs.ts";
import { chainOf, delivered, flowFile, isOurs, loansOf, lookupsAt, served, TOOLS } from "./support/library.ts";
import { logIn } from "./support/rig.ts";
import { captureStderr } from "./support/stderr.ts";

const stderr = captureStderr();

const headings = (offers: any[]) => offers.map((offer) => `${offer.tool} ${offer.arguments.id}`).sort();

async function logged(flags: string[], script = {}) {
  const path = join(scratch(), "decisions.jsonl");
  const rig = await served(["--flow-log", path, ...flags], script);
  const answer = await rig.member("m", { threadId: "t" });
  await rig.close();
  const lines: any[] = [];
  for await (const line of readFlowLog(path, expect.fail)) lines.push(line);
  return { ...rig, answer, lines, text: readFileSync(path, "utf8") };
}

test("the flow log says why each lookup was made, and holds no result or message", async () => {
  const context = join(scratch(), "context.jsonl");
  appendFileSync(context, '{"role":"user","content":"my own words"}\n');
  const { answer, lines, server, text } = await logged(["--context", context]);
  const sent = lookupsAt(server).map(({ id }) => JSON.stringify(id));
  const call = JSON.stringify(answer.id);
  expect(lines.map(({ kind, round, hand_back }) => [kind, round, hand_back])).toEqual([
    ["decision", 0, undefined],
    ["decision", 1, undefined],
    ["decision", 2, "nothing-offered"],
    ["run", undefined, undefined],
  ]);
  for (const line of lines) expect(line).toMatchObject({ call, site: "get_member", conversation: "t", mode: "serve" });
  const [loan] = lines[0].offers;
  expect(loan).toMatchObject({
    tool: "get_loan",
    arguments: lookupsAt(server)[0].params.arguments,
    verdict: "make",
    request: sent[0],
    origins: [{ arg: "id", from_tool: "get_member", from_call: call }],
  });
  expect(loan.chance).toBeGreaterThan(loan.threshold);
  expect(loan.evidence.length).toBeGreaterThan(0);
  expect(sent.slice(0, 2)).toContain(lines[1].offers[0].origins[0].from_call);
  expect(lines[3]).toMatchObject({
    rounds: 3,
    delivery: "text",
    lookups: sent.map((request) => ({ request, delivered: true })),
  });
  expect(text).not.toMatch(/done for|my own words/);
});

test("offers that were passed over are logged without their values, unless the proxy explores", async () => {
  const plain = await logged(["--flow-threshold", "1"]);
  expect(plain.lines[0].offers.map(({ verdict }: any) => verdict)).toEqual(["below-threshold", "below-threshold"]);
  expect(plain.text).not.toContain("loan-m");

  const { lines, answer } = await logged(["--flow-threshold", "1", "--flow-explore", "1"]);
  expect(lines[0].offers.map(({ verdict, propensity }: any) => [verdict, propensity])).toEqual([
    ["explore", 0.5],
    ["below-threshold", 0.5],
  ]);
  expect(headings(lines[0].offers)).toEqual(loansOf("m"));
  expect(delivered(answer)).toEqual([`get_loan ${lines[0].offers[0].arguments.id}`]);
});

test.each(["listed", "initialized"])(
  "shadow logs its lookups, sends nothing and changes no byte (host %s)",
  async (opening) => {
    const tools = TOOLS.map((tool) => ({ ...tool, outputSchema: { type: "object", additionalProperties: false } }));
    const { lines, server, answer, listed = tools } = await logged(["--flow-shadow"], { tools, opening });
    expect([server.messages.filter(isOurs), delivered(answer), listed]).toEqual([[], [], tools]);
    expect([lines[0].mode, headings(lines[0].offers)]).toEqual(["shadow", loansOf("m")]);
  },
);

test("a holdout leaves whole conversations without lookups, and the log says which", async () => {
  const logs = scratch();
  const { member, close } = await served(["--flow-holdout", "0.5", "--record", logs]);
  const modes = [];
  for (let n = 0; n < 60; n++) {
    const counts = [await member("m", { threadId: `t${n}` }), await member("n", { threadId: `t${n}` })].map(
      (answer) => delivered(answer).length,
    );
    expect([
      [0, 0],
      [4, 4],
    ]).toContainEqual(counts);
    modes.push([`t${n}`, counts[0] ? "serve" : "holdout", 0.5]);
  }
  await close();
  expect(
    logIn(logs).flatMap(({ conversation, mode, holdout_share }) => (mode ? [[conversation, mode, holdout_share]] : [])),
  ).toEqual(modes);
  // A fair draw falls outside these bounds about once in a billion runs.
  const heldOut = modes.filter(([, mode]) => mode === "holdout").length;
  expect(heldOut > 6 && heldOut < 54).toBe(true);
  expect(logIn(logs, ".flow").filter(({ kind }) => kind === "run")).toHaveLength(2 * (60 - heldOut));
});

const withoutBooks = (flow: any) => delete flow.sites.get_loan;

test("a replaced flow serves the next call, and a bad or missing one leaves the old in force", async () => {
  const path = flowFile();
  const { member } = await served(["--flow", path]);
  expect(delivered(await member("a"))).toEqual(chainOf("a"));
  flowFile(withoutBooks, path);
  expect(delivered(await member("b"))).toEqual(loansOf("b"));
  for (const [id, spoil] of [
    ["c", () => writeFileSync(path, "{")],
    ["d", () => rmSync(path)],
  ] as const) {
    spoil();
    expect(delivered(await member(id))).toEqual(loansOf(id));
    expect(stderr.at(-1)).toContain("keeping the old flow");
  }
  flowFile(undefined, path);
  expect(delivered(await member("e"))).toEqual(chainOf("e"));
});

const weights = { bias: 0, flow: 1, next: 0, reply: 0, looks_up: 0 };

test.each<[string, (flow: any) => unknown]>([
  ["the tool get_book", () => {}],
  ["an arbiter", (flow) => withoutBooks(Object.assign(flow, { arbiter: { model: "m", weights, predicates: [] } }))],
  [
    "the user's word that get_loan only reads",
    (flow) => withoutBooks(flow) && Object.assign(flow.tools.get_loan, { read_by: "user" }),
  ],
])("without a policy file, a flow that adds %s is served without it", async (addition, edit) => {
  const path = flowFile(withoutBooks);
  const { member } = await served(["--flow", path]);
  flowFile(edit, path);
  expect(delivered(await member("m"))).toEqual(loansOf("m"));
  expect(stderr.at(-1)).toContain(`adds ${addition}. Restart`);
});
