// A slip on the command line must not cost the user a file.
import { execFileSync } from "node:child_process";
import { cpSync, lstatSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ROOT, stretto } from "../support/programs.ts";
import { folderOf } from "../support/sessions.ts";
import { workplace } from "./support/workplace.ts";

async function desk() {
  const { home, run, close } = await workplace();
  onTestFinished(close);
  cpSync(join(ROOT, "test/fixtures/stored/0.1.0"), home, { recursive: true });
  const read = (name: string) => readFileSync(join(home, name), "utf8");
  return { home, run, read, write: (name: string, text: string) => writeFileSync(join(home, name), text) };
}

test.each([
  "replay shop --flow shop.flow.json --html",
  "export-arbiter shop.flow.json --out",
  "export-answers --out",
  "confirm shop --oracle replay --oracle-dump",
])("%s replaces its own earlier output, and no other file", async (line) => {
  const { run, read } = await desk();
  await run("import-answers answers.jsonl.gz");
  for (const _ of [1, 2]) expect(await run(`${line} out`)).toMatchObject({ status: 0 });
  const before = read("session.jsonl");
  const refusal = { status: 2, stderr: expect.stringContaining("it would replace a file that is not") };
  expect([await run(`${line} session.jsonl`), read("session.jsonl")]).toMatchObject([refusal, before]);
});

test("a file that a flow replaced keeps its copy, however often one learns again", async () => {
  const { run, read, write } = await desk();
  write("notes.json", "my notes");
  await run("learn shop --out notes.json");
  const { stdout } = await run("learn --sessions branching --out notes.json");
  expect(stdout).toContain("The previous flow is kept as notes.2.previous.flow.json");
  expect(read("notes.previous.flow.json")).toBe("my notes");
});

test.skipIf(process.platform === "win32")("a link is written through, and a pipe or folder is refused", async () => {
  const { home, run, read } = await desk();
  symlinkSync("shop.flow.json", join(home, "link.json"));
  await run("learn shop --out link.json");
  expect(lstatSync(join(home, "link.json")).isSymbolicLink()).toBe(true);
  expect(read("shop.flow.json")).toContain("get_loan");

  execFileSync("mkfifo", [join(home, "pipe")]);
  expect((await run("learn shop --out pipe")).stderr).toContain("it is not a plain file");
  expect(lstatSync(join(home, "pipe")).isFIFO()).toBe(true);
  for (const folder of [".", "new/"])
    expect((await run(`learn shop --out ${folder}`)).stderr).toContain("a folder. Name");
});

test("redact replaces an earlier copy but not a backup of the originals, and names what else lies there", async () => {
  const { home, run, read } = await desk();
  cpSync(join(home, "renamed"), join(home, "backup"), { recursive: true });
  const { status, stderr } = await run("redact --sessions renamed --out backup");
  expect([status, stderr]).toEqual([2, expect.stringContaining("does not look redacted")]);
  expect(read("backup/s300.jsonl")).toBe(read("renamed/s300.jsonl"));

  for (const _ of [1, 2])
    expect(await run("redact --sessions renamed --out copy")).toMatchObject({ status: 0, stderr: "" });
  expect((await run("redact --sessions branching --out copy")).stderr).toContain("also holds 10 files");
});

test("prune leaves other programs' files that are named like ours, and takes no empty argument for a path", async () => {
  const cwd = folderOf({
    [`ab/${"ab".repeat(32)}.json`]: '{"built":true}',
    "cash.flow.jsonl": '{"amount":1}\n',
    "orders.confirm.jsonl": '{"order":1}\n',
    "ours.jsonl": '{"stretto_mcp_log":2}\n',
  });
  const count = () => readdirSync(cwd, { recursive: true }).length;
  const { stderr } = await stretto(["prune", "--older-than", "0", ""], { cwd });
  expect([stderr, count()]).toEqual([expect.stringContaining("an argument is empty"), 5]);
  const { stdout } = await stretto(["prune", "--older-than", "0", "."], { cwd });
  expect([stdout, count()]).toEqual([expect.stringContaining("ours.jsonl"), 4]);
});
