import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { startHousekeeping } from "../../src/apps/proxy/housekeeping.ts";
import { startRetention } from "../../src/storage/retention/retention.ts";
import { scratch, stretto } from "../support/programs.ts";
import { connect } from "./filesystem.ts";
import { age, filesIn, log, write } from "./logs.ts";

const KEY = "ab".repeat(32);
const EXPIRING = {
  "logs/shop/20200101T000000.000Z-1.jsonl": log(),
  "logs/shop/20200101T000000.000Z-1.flow.jsonl": "{}\n",
  "logs/shop/20200101T000000.000Z-1.confirm.jsonl": "{}\n",
  "logs/judged.txt": [{ stretto_confirm_log: 1 }],
  [`oracle-cache/ab/${KEY}.json`]: [{ stretto_answer: 1 }],
  "context/abc.jsonl": [{ role: "user", content: "hi" }],
  "context/calls/a-b.json": [{ stretto_call: 1 }],
  "console/jobs/1.log": "learned",
  "console/trash/t/logs/shop/a.jsonl": log(),
};
const LASTING = {
  "flows/shop.flow.json": "{}",
  "logs/shop/shop.flow.json": "{}",
  "logs/shop/shop.arbiter.json": "{}",
  "logs/shop/mine.jsonl": [{ role: "user", content: '{"stretto_mcp_log":2}' }],
  "oracle-cache/ab/mine.json": "{}",
  "servers.json": "{}",
  "backups/20200101T000000.000Z-mcp.json": "{}",
  "console/trash/t/flows/shop.flow.json": "{}",
};

function oldHome(): string {
  const home = scratch();
  for (const [name, content] of Object.entries({ ...EXPIRING, ...LASTING })) write(join(home, name), content, 31);
  write(join(home, "logs/shop/new.jsonl"), log(), 29);
  return home;
}

const prune = (home: string, ...args: string[]) => stretto(["prune", ...args], { env: { STRETTO_HOME: home } });

afterEach(() => void vi.useRealTimers().unstubAllEnvs());

test("prune deletes old logs and answers, and nothing else; a dry run only lists them", async () => {
  const home = oldHome();
  const before = filesIn(home);
  const dry = await prune(home, "--older-than", "30", "--dry-run");
  for (const name of Object.keys(EXPIRING)) expect(dry.stdout).toContain(name);
  expect(filesIn(home)).toEqual(before);

  const { status, stdout } = await prune(home, "--older-than", "30", "--json");
  expect([status, JSON.parse(stdout).deleted.length]).toEqual([0, Object.keys(EXPIRING).length]);
  expect(filesIn(home)).toEqual([...Object.keys(LASTING), "logs/shop/new.jsonl"].sort());
});

test("prune follows no link", async () => {
  const [home, elsewhere] = [oldHome(), scratch()];
  const target = write(join(elsewhere, "a.jsonl"), log(), 99);
  symlinkSync(elsewhere, join(home, "logs/folder"));
  symlinkSync(target, join(home, "logs/file.jsonl"));
  await prune(home, "--older-than", "0");
  await prune(home, "--older-than", "0", join(home, "logs/file.jsonl"));
  expect(existsSync(target)).toBe(true);
});

test.each([[["--older-than", "-1"]], [["--older-than", "week"]], [[]], [["--older-than", "1", "/no/such"]]])(
  "prune %j is refused",
  async (args) => {
    const home = oldHome();
    const before = filesIn(home);
    expect((await prune(home, ...args)).status).toBe(2);
    expect(filesIn(home)).toEqual(before);
  },
);

test("an open session is spared, and once it ends prune finds it outside the data directory", async () => {
  const [home, record] = [scratch(), scratch()];
  const client = await connect(["--record", record], scratch(), { STRETTO_HOME: home });
  await vi.waitFor(() => expect([filesIn(record).length, filesIn(home)]).toEqual([1, ["places.jsonl"]]), 30_000);
  age(join(record, filesIn(record)[0]), 9);
  expect((await prune(home, "--older-than", "0")).stdout).toContain("Spared 1 file");
  await client.close();
  await prune(home, "--older-than", "0");
  expect(filesIn(record)).toEqual([]);
});

test("--retain-days prunes the record folder, the cache and context files, even in a short session", async () => {
  const home = oldHome();
  const flags = [
    "--retain-days",
    "30",
    "--record",
    join(home, "logs"),
    "--context",
    join(home, "context/{session}.jsonl"),
  ];
  await (await connect(flags, scratch(), { STRETTO_HOME: home })).close();
  const left = filesIn(home);
  expect(Object.keys(EXPIRING).filter((name) => left.includes(name) && !/console|calls/.test(name))).toEqual([]);
  expect(left).toEqual(expect.arrayContaining([...Object.keys(LASTING), "logs/shop/new.jsonl"]));
});

test("logs that flags name are dealt with before the proxy opens them, and folders again each day", async () => {
  vi.useFakeTimers({ toFake: ["setInterval"] });
  const folder = scratch();
  const flowLog = write(join(folder, "decisions"), [{ site: "a" }], 8);
  const mistaken = write(join(folder, "settings.json"), '{\n  "a": 1\n}\n', 8);
  const context = write(join(folder, "said.jsonl"), [{ role: "user", content: "hi" }], 8);
  const ageing = write(join(folder, "a.jsonl"), log(), 6);
  const { swept } = await startRetention({
    days: 7,
    folders: [folder],
    logs: [flowLog, mistaken],
    context,
    onWarning: expect.fail,
  });
  expect(filesIn(folder)).toEqual(["a.jsonl", "settings.json"]);
  await swept;
  age(ageing, 8);
  vi.advanceTimersByTime(86_400_000);
  await vi.waitFor(() => expect(filesIn(folder)).toEqual(["settings.json"]), 30_000);
});

test("a judge without --record prunes its logs in the data directory, also later ones, and no server's", async () => {
  vi.useFakeTimers({ toFake: ["setInterval"] });
  const home = scratch();
  vi.stubEnv("STRETTO_HOME", home);
  const judged = (name: string) => write(join(home, "logs", `${name}.confirm.jsonl`), [{ stretto_confirm_log: 1 }], 8);
  judged("20200101T000000.000Z-1");
  judged("shop/20200101T000000.000Z-2");
  const finish = await startHousekeeping({ retainDays: 7, confirmJudge: "log" } as any);
  await finish();
  const onlyTheServers = () => expect(filesIn(home)).toEqual(["logs/shop/20200101T000000.000Z-2.confirm.jsonl"]);
  await vi.waitFor(onlyTheServers, 30_000);
  judged("20200102T000000.000Z-3");
  vi.advanceTimersByTime(86_400_000);
  await vi.waitFor(onlyTheServers, 30_000);
});
