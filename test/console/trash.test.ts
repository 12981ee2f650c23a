import { existsSync, readdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { stretto } from "../support/programs.ts";
import { type Running, startConsole } from "./support/console.ts";
import { put, writeJudged, writeVisits } from "./support/logs.ts";

const FILES = ["judged.jsonl", "judged.flow.jsonl", "judged.confirm.jsonl"].map((name) => `logs/library/${name}`);

let running: Running;
const at = (...place: string[]) => join(running.home, ...place);
const remove = async (path = "/sessions/judged") => (await running.api("DELETE", path)).body;
const filesIn = (folder: string) =>
  readdirSync(at(folder), { recursive: true, encoding: "utf8" })
    .map((name) => at(folder, name))
    .filter((path) => statSync(path).isFile());

beforeAll(async () => {
  running = await startConsole();
});
beforeEach(() => {
  for (const folder of ["logs", "console"]) rmSync(at(folder), { recursive: true, force: true });
  writeJudged(running.home, "ann@example.com");
});
afterAll(() => running.stop());

test("a session goes whole, at its paths, and comes back byte for byte", async () => {
  const before = FILES.map((file) => readFileSync(at(file)));
  const item = await remove();
  expect(item.files).toEqual(FILES);
  expect(FILES.map((file) => readFileSync(at("console/trash", item.id, file)))).toEqual(before);
  expect([filesIn("logs"), (await running.get("/sessions")).total]).toEqual([[], 0]);
  expect(statSync(at("console/trash", item.id)).mode & 0o777).toBe(0o700);

  await running.api("POST", `/trash/${item.id}/restore`);
  expect(FILES.map((file) => readFileSync(at(file)))).toEqual(before);
  expect([await running.get("/trash"), (await running.get("/sessions")).total]).toEqual([{ trash: [] }, 1]);
});

test("restoring never overwrites, and moves all or nothing", async () => {
  const item = await remove();
  put(running.home, FILES[2], "newer");
  const { status, body } = await running.api("POST", `/trash/${item.id}/restore`);
  expect([status, body.error]).toEqual([409, expect.stringContaining(`${FILES[2]} exists`)]);
  expect([filesIn("logs"), readFileSync(at(FILES[2]), "utf8")]).toEqual([[at(FILES[2])], "newer"]);
  expect((await running.get("/trash")).trash).toEqual([item]);
});

test("one item, or all, can be deleted for good", async () => {
  put(running.home, "flows/old.flow.json", "{}");
  const [session, flow] = [await remove(), await remove("/flows/old")];
  expect((await running.get("/trash")).trash).toEqual([flow, session]);
  await remove(`/trash/${flow.id}`);
  expect((await running.get("/trash")).trash).toEqual([session]);
  await remove("/trash");
  expect(existsSync(at("console/trash"))).toBe(false);
});

test("forget reaches the trash and a job's copy, and the console then finds nothing", async () => {
  writeVisits(running.home, 1);
  const { copy } = await running.runJob({ kind: "redact", server: "library", keepShared: 1 });
  await remove();
  const holders = (value: string) => filesIn(".").filter((path) => readFileSync(path, "utf8").includes(value));
  expect(holders("L-170").some((path) => path.startsWith(copy))).toBe(true);
  for (const value of ["L-170", "M-0"]) {
    expect((await stretto(["forget", value, "--yes"], { env: { STRETTO_HOME: running.home } })).status).toBe(0);
    expect([holders(value), (await running.get(`/sessions?q=${value}`)).total]).toEqual([[], 0]);
  }
  expect(await running.get("/trash")).toEqual({ trash: [] });
});

test("prune reaches the trash, and jobs with their logs and reports", async () => {
  await running.runJob({ kind: "savings", server: "library" });
  await remove();
  expect(filesIn("console")).toHaveLength(6);
  for (const path of filesIn("console")) utimesSync(path, 1000, 1000);
  await stretto(["prune", "--older-than", "30"], { env: { STRETTO_HOME: running.home } });
  expect([filesIn("console"), await running.get("/jobs")]).toEqual([[], { jobs: [], warnings: [] }]);
});
