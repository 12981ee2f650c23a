// A file of a later release is named with its version, and is never replaced or deleted.
import { readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, test } from "vitest";
import { AnswerCache } from "../../src/integrations/system-one/model/cache.ts";
import { claimName } from "../../src/storage/formats/hook-files.ts";
import { SMALL_SERVER, User } from "../hosts/user.ts";
import { rejectingToolErrors } from "../support/calls.ts";
import { PROXY, ROOT, runNode, scratch, stretto } from "../support/programs.ts";
import { folderOf } from "../support/sessions.ts";
import { attempt, fileWith, newer, READERS, STORED, storedText } from "./readers.ts";

const NOTICE = /\.json.*\b99\b.*Upgrade stretto/;
const NOTE = newer(storedText("call.json"));
const ANSWER = newer(storedText("answer.json"));
const placeOf = (key: string) => `oracle-cache/${key.slice(0, 2)}/${key}.json`;
const textAt = (...path: string[]) => readFileSync(join(...path), "utf8");
const makeOld = (...path: string[]) => utimesSync(join(...path), 1, 1);
const oneNotice = [expect.stringMatching(NOTICE)];
const linesOf = (text: string) => text.trim().split("\n");

const versioned = Object.entries(READERS).filter(([name]) => name !== "context.jsonl");

test.each(versioned)("%s is refused, with its name, its version and the next step", async (name, read) => {
  const { value = [], error, warnings } = await attempt(read, fileWith(name, newer(storedText(name))));
  expect([value, error?.name ?? "StrettoError"]).toEqual([[], "StrettoError"]);
  expect([error?.message, ...warnings].join()).toMatch(NOTICE);
});

test("a side log is left out of a redacted copy", async () => {
  const log = fileWith("s.jsonl", storedText("session.jsonl"));
  writeFileSync(join(dirname(log), "s.flow.jsonl"), newer(storedText("session.flow.jsonl")));
  const [out, env] = [join(scratch(), "copy"), { STRETTO_REDACT_SALT: "a salt that is long enough to be safe" }];
  const { stderr } = await stretto(["redact", "--sessions", dirname(log), "--out", out], { env });
  expect([stderr, readdirSync(out)]).toEqual([expect.stringMatching(/s\.flow\.jsonl.*version 99/), ["s.jsonl"]]);
});

test("a cached answer is a miss that is named once, and a fresh answer does not replace it", async () => {
  const key = "ab".repeat(32);
  const [home, warnings] = [folderOf({ [placeOf(key)]: ANSWER }), [] as string[]];
  const cache = new AnswerCache(join(home, "oracle-cache"), (text) => warnings.push(text));
  expect(await cache.get(key)).toBeUndefined();
  await cache.put(key, JSON.parse(storedText("answer.json")));
  expect([textAt(home, placeOf(key)), warnings]).toEqual([ANSWER, oneNotice]);
});

test("nor does an imported one, and an export does not call it damaged", async () => {
  const [{ key }] = linesOf(storedText("answers.jsonl.gz")).map((line) => JSON.parse(line));
  const home = folderOf({ [placeOf(key)]: ANSWER });
  const run = (...args: string[]) => stretto([...args, "--json"], { cwd: home, env: { STRETTO_HOME: home } });
  const imported = await run("import-answers", join(STORED, "0.1.0/answers.jsonl.gz"));
  expect([textAt(home, placeOf(key)), linesOf(imported.stderr)]).toEqual([ANSWER, oneNotice]);
  const exported = await run("export-answers");
  expect([JSON.parse(exported.stdout).damaged, linesOf(exported.stderr)]).toEqual([0, oneNotice]);
});

test("an undo record stops wrap and unwrap before they write anything", async () => {
  const user = new User();
  const config = user.configure("cursor", { a: { command: "x" } });
  const plain = textAt(config);
  await user.ok("wrap", "--yes");
  const record = `.stretto/backups/${readdirSync(join(user.data, "backups")).find((name) => name.includes(".undo."))}`;
  const later = newer(user.read(record));
  user.write(record, later);
  for (const [command, text] of Object.entries({ unwrap: textAt(config), wrap: plain })) {
    writeFileSync(config, text);
    expect(await user.run([command, "--yes"])).toMatchObject({ status: 2, stderr: expect.stringMatching(NOTICE) });
    expect([textAt(config), user.read(record)]).toEqual([text, later]);
  }
});

test("a call note costs the proxy one line on stderr, and the calls go on", async () => {
  const note = `calls/${claimName.whole({}, "1")}`;
  const folder = folderOf({ [note]: NOTE });
  const flags = ["--record", scratch(), "--context", join(folder, "{session}.jsonl")];
  const args = [PROXY, ...flags, "--", process.execPath, SMALL_SERVER];
  const env = { STRETTO_HOME: scratch() };
  const transport = new StdioClientTransport({ command: process.execPath, args, env, stderr: "pipe" });
  let stderr = "";
  transport.stderr?.on("data", (chunk) => (stderr += chunk));
  const client = rejectingToolErrors(new Client({ name: "test", version: "1" }));
  await client.connect(transport);
  for (const _ of [1, 2])
    expect(await client.callTool({ name: "echo", arguments: {} })).toHaveProperty("content.0.text");
  await client.close();
  expect([linesOf(stderr).filter((line) => NOTICE.test(line)), textAt(folder, note)]).toEqual([oneNotice, NOTE]);
});

test.each([
  { hook_event_name: "PreToolUse", tool_name: "echo", tool_input: {}, tool_use_id: "1" },
  { hook_event_name: "UserPromptSubmit", prompt: "hello" },
])("and the hook neither replaces it nor lets it expire, at $hook_event_name", async (event) => {
  const note = `calls/${claimName.whole({}, "1")}`;
  const folder = folderOf({ [note]: NOTE });
  makeOld(folder, note);
  const input = JSON.stringify({ ...event, session_id: "s" });
  const { status, stdout, stderr } = await runNode(join(ROOT, "dist/stretto-hook.cjs"), ["codex", folder], { input });
  expect([status, stdout, linesOf(stderr), textAt(folder, note)]).toEqual([0, "", oneNotice, NOTE]);
});

test("prune and forget keep it, and say so", async () => {
  const log = storedText("session.jsonl");
  const home = folderOf({ "logs/a.jsonl": newer(log), "logs/b.jsonl": log, "context/calls/a-b.json": NOTE });
  const run = (...args: string[]) => stretto(args, { env: { STRETTO_HOME: home } });
  const forgotten = await run("forget", "find_customer", "--yes");
  expect(forgotten.stdout).toMatch(/a\.jsonl +kept: a later release wrote it/);
  const pruned = await run("prune", "--older-than", "0");
  expect([pruned.status, pruned.stderr]).toEqual([2, expect.stringMatching(/kept 2 old files.*99.*Upgrade stretto/)]);
  expect([readdirSync(join(home, "logs")), textAt(home, "context/calls/a-b.json")]).toEqual([["a.jsonl"], NOTE]);
});
