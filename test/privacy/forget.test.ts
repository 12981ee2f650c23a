import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { rememberPlaces } from "../../src/storage/formats/places.ts";
import { scratch, stretto } from "../support/programs.ts";
import { call, filesIn, linesOf, log, said, write } from "./logs.ts";

const [ASKED, OTHER, OFFLINE] = ["aa", "bb", "cc"].map((pair) => pair.repeat(32));
const HOLDING = {
  "logs/shop/a.jsonl": log(call("get", {}, { note: "for\n#W77" })),
  "logs/shop/a.flow.jsonl": [{ cache_key: ASKED }],
  "logs/shop/old.jsonl.gz": gzipSync(linesOf(log(said("w77?")))),
  [`oracle-cache/aa/${ASKED}.json`]: [{ stretto_answer: 1 }],
  [`oracle-cache/cc/${OFFLINE}.json`]: [{ stretto_answer: 1, answers: { "#W77": 1 } }],
  "answers-1.jsonl.gz": gzipSync(linesOf([{ stretto_answer: 1, answers: { "#W77": 1 } }])),
  "dump.txt": [{ model: "m", state: { customer_request: "W77" } }],
  "context/abc.jsonl": [{ role: "user", content: "W77" }],
  "console/jobs/1.log": "bound #W77",
  "console/trash/t/flows/shop.flow.json": '{"ids":["#W77"]}',
  "flows/shop.candidate.flow.json": '{"ids":["#W77"]}',
};
const STAYING = {
  "flows/shop.flow.json": '{"ids":["#W77"]}',
  "backups/1-mcp.json": '{"args":["W77"]}',
  "logs/shop/b.jsonl": log(said("W778 and xW77")),
  "logs/shop/b.flow.jsonl": [{ cache_key: OTHER }],
  [`oracle-cache/bb/${OTHER}.json`]: [{ stretto_answer: 1 }],
  "logs/shop/notes.txt": "W77",
};

function setUp() {
  const home = scratch();
  for (const [name, content] of Object.entries({ ...HOLDING, ...STAYING })) write(join(home, name), content);
  const forget = (args: string[], input?: string) =>
    stretto(["forget", ...args], { env: { STRETTO_HOME: home }, input });
  return { home, forget, before: filesIn(home) };
}

test("it lists, asks, deletes, and names the flow to learn again", async () => {
  const { home, forget } = setUp();
  const { status, stdout, stderr } = await forget([" #w77"], "y\n");
  expect([status, stderr]).toEqual([0, `Delete ${Object.keys(HOLDING).length} files? [y/N] \n`]);
  for (const name of Object.keys(HOLDING)) expect(stdout).toContain(name);
  expect(stdout).toMatch(/flows\/shop\.flow\.json .*learn it again/);
  expect(filesIn(home)).toEqual(Object.keys(STAYING).sort());
});

test.each([
  ["a no", ["W77"], "n\n", 0],
  ["no answer", ["W77"], "", 2],
  ["a dry run", ["W77", "--dry-run", "--yes"], "", 0],
  ["an empty value", ["#", "--yes"], "", 2],
  ["a value that nothing holds", ["W7", "--yes"], "", 0],
])("%s deletes nothing", async (_, args, input, expected) => {
  const { home, forget, before } = setUp();
  expect((await forget(args, input)).status).toBe(expected);
  expect(filesIn(home)).toEqual(before);
});

test("it reaches a log that a flag put elsewhere", async () => {
  const { home, forget } = setUp();
  const elsewhere = scratch();
  const judged = write(join(elsewhere, "judged"), [{ stretto_confirm_log: 1, arguments: { to: "Zed" } }]);
  await rememberPlaces([judged], home);
  const { stdout } = await forget(["zed", "--yes", "--json"]);
  expect(JSON.parse(stdout).files).toMatchObject([{ kind: "Confirmation log", deleted: true }]);
  expect(filesIn(elsewhere)).toEqual([]);
});
