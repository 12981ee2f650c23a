import { closeSync, existsSync, openSync, readdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { stretto } from "../support/programs.ts";
import { type Running, startConsole } from "./support/console.ts";
import { put, visit, writeJudged, writeLog, writeVisits } from "./support/logs.ts";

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

test("asked for several times at once, a deletion and a restoring each happen once, and whole", async () => {
  const atOnce = async (method: string, path: string) =>
    (await Promise.all([1, 2, 3, 4].map(() => running.api(method, path)))).map(({ status }) => status).sort();
  expect(await atOnce("DELETE", "/sessions/judged")).toEqual([200, 404, 404, 404]);
  const { trash } = await running.get("/trash");
  expect(trash).toMatchObject([{ files: FILES }]);
  expect(await atOnce("POST", `/trash/${trash[0].id}/restore`)).toEqual([200, 404, 404, 404]);
  expect([filesIn("logs").length, filesIn("console")]).toEqual([3, []]);
});

test("a log that a proxy still writes to stays, until its session has ended", async () => {
  const name = `${new Date().toISOString().replace(/[-:]/g, "")}-${process.pid}`;
  const held = openSync(writeLog(running.home, `library/${name}`, { calls: visit(1) }), "a");
  const { status, body } = await running.api("DELETE", `/sessions/${name}`);
  closeSync(held);
  expect([status, body.error]).toEqual([409, expect.stringContaining("still open")]);
  expect(existsSync(at(`logs/library/${name}.jsonl`))).toBe(true);
});

test("compressed side logs are read, and go with their log", async () => {
  for (const file of FILES) {
    put(running.home, `${file}.gz`, gzipSync(readFileSync(at(file))));
    rmSync(at(file));
  }
  const path = `/sessions/${encodeURIComponent((await running.get("/sessions")).sessions[0].id)}`;
  expect((await running.get(path)).rows[2].chance).toBe(0.8);
  expect((await remove(path)).files).toEqual(FILES.map((file) => `${file}.gz`));
});

test("a name that two logs share deletes neither, and a log's compressed copy has an id of its own", async () => {
  const path = writeLog(running.home, "other/judged", { calls: visit(1) });
  expect((await running.api("DELETE", "/sessions/judged")).status).toBe(404);
  put(running.home, "logs/other/judged.jsonl.gz", gzipSync(readFileSync(path)));
  const { sessions } = await running.get("/sessions?server=other");
  expect(sessions.map(({ id }) => id).sort()).toEqual(["other/judged", "other/judged.jsonl.gz"]);
});

test("an empty id does not empty the trash", async () => {
  const item = await remove();
  expect((await running.api("DELETE", "/trash/")).status).toBe(404);
  expect((await running.get("/trash")).trash).toEqual([item]);
});

test("a folder that cannot be listed is not taken for an empty one", async () => {
  put(running.home, "console/trash", "");
  const { status, body } = await running.api("GET", "/trash");
  expect([status, body.error]).toEqual([422, expect.stringMatching(/cannot list .*trash: /)]);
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
