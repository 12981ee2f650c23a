import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { jsonLines } from "../support/sessions.ts";
import { type Running, startConsole } from "./support/console.ts";
import { conversationLines, logLines, put, visit, writeJudged, writeLog, writeVisits } from "./support/logs.ts";

let running: Running;
const ids = async (query: string) => (await running.get(`/sessions?${query}`)).sessions.map(({ id }) => id);
const marked = ({ text, marks }) => marks.map(([start, end]) => text.slice(start - 1, end + 1));

beforeAll(async () => {
  running = await startConsole();
  writeVisits(running.home, 7);
  writeJudged(running.home);
});
afterAll(() => running.stop());

test("the list is newest first, in pages", async () => {
  const page = await running.get("/sessions?server=library&offset=1&limit=2");
  expect(page).toMatchObject({ total: 8, indexing: 0, servers: ["library"] });
  expect(page.sessions).toMatchObject([
    { id: "library/s6", title: "I am M-6. When is my book due?", mode: "record", turns: 2, calls: 2, writes: 0 },
    { id: "library/s5" },
  ]);
  expect((await running.api("GET", "/sessions?limit=0")).status).toBe(400);
});

test.each([
  ["q=m-3", ["library/s3"]],
  ["q=FRIDAY+l-47", ["library/s4"]],
  ["q=renew_loan", ["library/judged"]],
  ["q=nobody", []],
  ["mode=serve", ["library/judged"]],
  ["has=lookups", ["library/judged"]],
  ["has=failures", ["library/judged"]],
  ["server=other", []],
])("%s finds %j", async (query, expected) => {
  expect(await ids(query)).toEqual(expected);
});

test("a timeline has turns, lookups under their call, what was passed over, and the judge's verdict", async () => {
  expect((await running.get("/sessions/library%2Fjudged")).rows).toMatchObject([
    { kind: "user", text: "plain" },
    { kind: "call", turn: 1, tool: "get_member", effect: "read" },
    { kind: "lookup", call: 0, state: "delivered", chance: 0.8 },
    { kind: "lookup", call: 0, state: "withheld", failed: true },
    { kind: "passed", call: 0, count: 1 },
    { kind: "call", turn: 2, tool: "renew_loan", effect: "write", judge: "refused" },
    { kind: "call", turn: 3 },
  ]);
});

test("a lookup has its reason, and its own value alone is marked in its source", async () => {
  const { lookups, passed, handBack } = await running.get("/sessions/judged/calls/0");
  expect(lookups[0].reason).toMatchObject({ chance: 0.8, threshold: 0.3, evidence: [{ weight: 2 }, { weight: -0.5 }] });
  expect(marked(lookups[0].origins[0].from.excerpt)).toEqual(['"L-17"']);
  expect([lookups[1].omission, passed[0].reason.verdict, handBack]).toEqual([
    "failed",
    "below-threshold",
    "nothing-chosen",
  ]);
});

test("without a flow log, a value is still traced to the result that held it", async () => {
  const [member, loan] = visit(9);
  writeLog(running.home, "bare/s", { calls: [{ ...member, lookups: [loan] }, loan] });
  const [lookup] = (await running.get("/sessions/bare%2Fs/calls/0")).lookups;
  expect(lookup).toMatchObject({ askedAt: 1, origins: [{ arg: "id", from: { tool: "get_member", call: 0 } }] });
  expect([lookup.reason, marked(lookup.origins[0].from.excerpt)]).toEqual([undefined, ['"L-97"']]);
});

test("the list and a session follow a log that comes, grows and goes", async () => {
  const path = writeLog(running.home, "live/s", { calls: visit(1) });
  const { revision } = await running.get("/sessions/live%2Fs");
  const headers = { authorization: `Bearer ${running.token}`, "if-none-match": revision };
  const statusNow = async () => (await running.raw("GET", "/api/sessions/live%2Fs", headers)).status;
  expect(await statusNow()).toBe(304);
  appendFileSync(path, `${jsonLines(conversationLines({ calls: visit(2) }, 3))}{"t_ms":9000,"fro`);
  await expect.poll(async () => (await running.get("/sessions?server=live")).sessions[0].calls).toBe(4);
  expect(await statusNow()).toBe(200);
  rmSync(join(running.home, "logs/live"), { recursive: true });
  expect([await ids("server=live"), await statusNow()]).toEqual([[], 404]);
});

test("where the server marks no tool, no call is shown as a write", async () => {
  put(running.home, "logs/unmarked/s.jsonl", [{ stretto_mcp_log: 2 }, ...conversationLines({ calls: visit(1) })]);
  const { session, rows } = await running.get("/sessions/unmarked%2Fs");
  expect([session.writes, rows[0].effect]).toEqual([0, "unknown"]);
});

test("each conversation of a log is a row", async () => {
  const path = writeLog(running.home, "shared/s", { conversation: "a", said: "first", calls: visit(1) });
  appendFileSync(path, jsonLines(conversationLines({ conversation: "b", said: "second", calls: visit(2) }, 5)));
  expect(await ids("server=shared")).toEqual(["shared/s~2", "shared/s"]);
  expect(await running.get("/sessions/shared%2Fs~2")).toMatchObject({
    session: { title: "second" },
    siblings: ["shared/s"],
  });
});

test("a conversation keeps its id when one that began earlier makes its first call", async () => {
  const path = writeLog(running.home, "late/s", { conversation: "a", said: "first" });
  appendFileSync(path, jsonLines(conversationLines({ conversation: "b", said: "second", calls: visit(2) }, 5)));
  expect(await ids("server=late")).toEqual(["late/s"]);
  appendFileSync(path, jsonLines(conversationLines({ conversation: "a", calls: visit(1) }, 9)));
  expect(await ids("server=late")).toHaveLength(2);
  const { session, rows } = await running.get("/sessions/late%2Fs");
  expect([session.title, rows[0].text]).toEqual(["second", "second"]);
});

test("a search finds what a result holds only in escaped form", async () => {
  const result = String.raw`{"name": "Jos\u00e9", "shelf": "a\/b"}`;
  writeLog(running.home, "escaped/s", { calls: [{ tool: "get_member", args: {}, result }] });
  expect(await ids(`q=${encodeURIComponent("josé a/b")}`)).toEqual(["escaped/s"]);
});

test("a log that commands read with a warning is shown, with that warning", async () => {
  const text = jsonLines(logLines("s", { said: "héllo", calls: visit(1) }));
  put(running.home, "logs/latin/s.jsonl", Buffer.from(text, "latin1"));
  const { session, rows, warnings } = await running.get("/sessions/latin%2Fs");
  expect([session.damage, rows.length, warnings]).toEqual([undefined, 3, [expect.stringContaining("not UTF-8")]]);
});

test("a log in logs itself goes by its domain, and a folder's escaped name by the server's", async () => {
  writeLog(running.home, "loose", { domain: "by-domain", calls: visit(1) });
  writeLog(running.home, "@scope%2Fname/s", { calls: visit(1) });
  expect([await ids("server=by-domain"), await ids("server=@scope/name")]).toEqual([["loose"], ["@scope%2Fname/s"]]);
  expect((await running.get(`/sessions/${encodeURIComponent("@scope%2Fname/s")}`)).rows).toHaveLength(2);
  writeLog(running.home, "50%20off/s", { calls: visit(1) });
  const { servers } = await running.get("/servers");
  expect(servers.filter(({ name }) => /scope|off/.test(name))).toMatchObject([
    { name: "50%20off", sessions: 1 },
    { name: "@scope/name", sessions: 1, next: { kind: "learn" } },
  ]);
});

test("a log reads the same however it was saved", async () => {
  const text = jsonLines(logLines("s", { said: "héllo", calls: visit(1) }));
  put(running.home, "logs/saved/crlf.jsonl", `\uFEFF${text.replaceAll("\n", "\r\n\r\n")}`);
  put(running.home, "logs/saved/wide.jsonl", Buffer.from(`\uFEFF${text}`, "utf16le"));
  put(running.home, "logs/saved/packed.jsonl.gz", gzipSync(text));
  const { sessions } = await running.get("/sessions?server=saved");
  expect(sessions).toMatchObject(Array(3).fill({ title: "héllo", calls: 2 }));
});

test("a damaged log is one marked row, and the others are still there", async () => {
  const lines = readFileSync(writeLog(running.home, "hurt/whole", { calls: visit(1) }), "utf8").split("\n");
  put(running.home, "logs/hurt/middle.jsonl", lines.toSpliced(3, 0, "{oops").join("\n"));
  put(running.home, "logs/hurt/binary.jsonl", Buffer.from([0, 159, 146, 150, 10, 1, 10]));
  put(running.home, "logs/hurt/newer.jsonl", '{"stretto_mcp_log":99}\n');
  const { sessions } = await running.get("/sessions?server=hurt");
  expect(sessions.map(({ id, damage }) => [id, damage]).sort()).toEqual([
    ["hurt/binary", expect.stringContaining("unknown format")],
    ["hurt/middle", "line 4 is not JSON"],
    ["hurt/newer", expect.stringContaining("version 99")],
    ["hurt/whole", undefined],
  ]);
});

test("a damaged side log costs only its own line", async () => {
  appendFileSync(join(running.home, "logs/library/judged.flow.jsonl"), "oops\n");
  const { warnings, rows } = await running.get("/sessions/judged");
  expect([warnings, rows[2].chance]).toEqual([[expect.stringContaining("line 4")], 0.8]);
});
