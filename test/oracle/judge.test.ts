import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { MAX_MESSAGE_BYTES } from "../../src/mcp/side.ts";
import { Signal } from "../../src/util/wait.ts";
// Loaded ahead, so that compiling it does not count against the judge's deadline.
import "../../src/integrations/system-one/model/jev.ts";
import { filesystemServer } from "../privacy/filesystem.ts";
import { Peer, textResult } from "../proxy/support/peer.ts";
import { logIn, memoryRig, runProxy } from "../proxy/support/rig.ts";
import { scratch } from "../support/programs.ts";
import { jsonLines } from "../support/sessions.ts";
import { FAULTS, filesUnder, KEY, parseLines, type StandIn, sha256, startStandIn } from "./stand-in.ts";

const TOOLS = [{ name: "list", annotations: { readOnlyHint: true } }, { name: "put" }, { name: "drop" }];

let service: StandIn;
let home: string;
let flags: string[];
let stderr: string[];
beforeEach(async () => {
  // It agrees to every call that is not marked as unwanted.
  service = await startStandIn({ mind: (state) => (JSON.stringify(state.call).includes("unwanted") ? 0 : 1) });
  home = scratch();
  for (const [name, value] of Object.entries({ ...service.env, STRETTO_HOME: home })) vi.stubEnv(name, value);
  flags = ["--context", join(home, "context.jsonl"), "--confirm-log", join(home, "judged.jsonl")];
  say("Shall I put B-2?", "Yes, go ahead.");
  stderr = [];
  vi.spyOn(process.stderr, "write").mockImplementation((text) => stderr.push(String(text)) > 0);
});
afterEach(() => service.close());

function say(agent: string, user: string): void {
  const said = [
    { role: "assistant", content: agent },
    { role: "user", content: user },
  ];
  writeFileSync(join(home, "context.jsonl"), jsonLines(said));
}

const judged = () => parseLines(readFileSync(join(home, "judged.jsonl"), "utf8"));

const call = (id: unknown, name: string, args = {}) => {
  return { jsonrpc: "2.0", id, method: "tools/call", params: { name, arguments: args } };
};

const notJson = (message: object) => JSON.stringify(message).replace('"name"', '"n":NaN,"name"');

async function rig(mode: string, ...more: string[]) {
  const { host, server, close } = await memoryRig(["--confirm-judge", mode, ...flags, ...more]);
  server.onMessage = ({ id, method }) => {
    if (method === "tools/list") server.send({ id, result: { tools: TOOLS } });
    if (method === "tools/call") server.send({ id, result: textResult(["A-1", "B-2"]) });
  };
  const reached = () => server.messages.filter(({ method }) => method === "tools/call").map(({ id }) => id);
  return { host, server, close, reached };
}

/** Holds back the answer about each call that is marked slow. */
function stall() {
  const [asked, release] = [new Signal(), new Signal()];
  service.behaviour.intercept = (_, request) => {
    if (!request.state.call.arguments.slow) return false;
    asked.fire();
    return release.promise;
  };
  return { asked: asked.promise, release: () => release.fire() };
}

describe("log", () => {
  test("a write is answered while the model is still silent, and all three checks are logged", async () => {
    const { release } = stall();
    const { host, close } = await rig("log");
    await host.call("list");
    expect((await host.call("put", { id: "A-1", slow: "unwanted" })).result.isError).toBeUndefined();
    release();
    await vi.waitUntil(() => filesUnder(home).get("judged.jsonl"), 30_000);
    await close();
    expect(judged()).toEqual([
      {
        ...{ stretto_confirm_log: 1, session: expect.any(String), at_unix_ms: expect.any(Number), id: "h2" },
        ...{ mode: "log", tool: "put", arguments: { id: "A-1", slow: "unwanted" }, word_list: "assent" },
        flagged: [{ argument: "id", value: "A-1", named: ["B-2"] }],
        ...{ probability: 0, threshold: 0.5, outcome: "forwarded", model: "jev-1.0" },
        ...{ cache_key: sha256(service.bodies[0]), cached: false, ms: expect.any(Number) },
      },
    ]);
    expect(statSync(join(home, "judged.jsonl")).mode & 0o777).toBe(0o600);
  });

  test("a write whose answer never comes is still logged when the session ends", async () => {
    stall();
    const { host, close } = await rig("log", "--confirm-fail", "closed");
    await host.call("put", { slow: true });
    await close();
    expect(judged()).toMatchObject([{ outcome: "forwarded", probability: null }]);
  });
});

describe("enforce", () => {
  test("a refused write never reaches the server, and an agreed one arrives byte for byte", async () => {
    const { host, server, close, reached } = await rig("enforce", "--record", join(home, "logs"));
    const agreed =
      '{"jsonrpc":"2.0", "id":7,"method":"tools/call","params":{"name":"put","arguments":{"n":9007199254740993}}}';
    host.send(call(6, "unlisted", { a: "unwanted" }), agreed);
    expect((await host.answerTo(6)).result).toEqual({
      content: [{ type: "text", text: expect.stringMatching(/^Nothing was changed.*ask them to confirm/) }],
      isError: true,
    });
    await host.answerTo(7);
    await close();
    expect(reached()).toEqual([7]);
    expect(server.lines).toContain(agreed);
    expect(readFileSync(join(home, "judged.jsonl"), "utf8")).toContain('{"n":9007199254740993}');
    expect(logIn(join(home, "logs")).find(({ message }) => message?.result?.isError).from).toBe("proxy");
  });

  test.each([
    [0.69, true],
    [0.7, undefined],
  ])("at a threshold of 0.7, %s gives isError %s, whatever the word list says", async (chance, isError) => {
    say("Shall I?", isError ? "Yes." : "Not sure.");
    service.behaviour.mind = () => chance;
    const { host, close } = await rig("enforce", "--confirm-threshold", "0.7");
    expect((await host.call("put")).result.isError).toBe(isError);
    await close();
  });

  test("writes keep their order, judged or not, while reads pass them", async () => {
    const { release, asked } = stall();
    const { host, close, reached } = await rig("enforce", "--confirm-tools", "put");
    await host.request("tools/list");
    host.send(call(1, "put", { slow: true }), call(2, "put"), call(3, "drop", { a: "unwanted" }), call(4, "list"));
    await Promise.all([asked, host.answerTo(4)]);
    await vi.waitUntil(() => filesUnder(join(home, "oracle-cache")).size > 0, 30_000);
    release();
    await host.answerTo(3);
    await close();
    expect(reached()).toEqual([4, 1, 2, 3]);
    expect(judged().map(({ id }) => id)).toEqual([1, 2]);
  });

  test("a write that the host cancels is never sent, even if it was already agreed", async () => {
    const { asked } = stall();
    const { host, close, reached } = await rig("enforce");
    host.send(call(1, "put", { slow: true }), call(2, "put"), call(3, "put", { n: 3 }));
    await asked;
    await vi.waitUntil(() => filesUnder(join(home, "oracle-cache")).size > 1, 30_000);
    host.send(...[2, 1].map((requestId) => ({ method: "notifications/cancelled", params: { requestId } })));
    await host.answerTo(3);
    await close();
    expect(reached()).toEqual([3]);
    expect(host.messages.map(({ id }) => id)).toEqual([3]);
    expect(judged().map(({ outcome }) => outcome)).toEqual(["cancelled", "cancelled", "forwarded"]);
  });

  test("a write that is still held when the session ends is not sent, and gets an error", async () => {
    const { asked } = stall();
    const { host, close, reached } = await rig("enforce");
    const answer = host.call("put", { slow: true });
    await asked;
    await close();
    expect((await answer).error).toBeDefined();
    expect(reached()).toEqual([]);
  });

  test("a call without an id, one in a nested batch and one that is not JSON do not slip past", async () => {
    const { host, server, close } = await rig("enforce", "--confirm-fail", "closed");
    const unwanted = (id: unknown) => call(id, "put", { a: "unwanted" });
    host.send(
      unwanted(undefined),
      [[unwanted(1)], unwanted(2)],
      JSON.stringify(unwanted(3)).replace('"a"', '"n":NaN,"a"'),
    );
    expect((await host.answerTo(3)).error.message).toMatch(/Nothing was changed/);
    await host.sees(Array.isArray);
    await close();
    expect(server.lines.join()).not.toContain("unwanted");
  });

  test("a write that is not JSON is refused however it spells its method, and a blank line is no write", async () => {
    const { host, server, close } = await rig("enforce", "--confirm-fail", "closed");
    host.send(" ", notJson(call(1, "put")).replace("tools/call", "tools\\/call"));
    await host.call("list");
    await close();
    expect(server.lines.join()).not.toContain("NaN");
    expect(host.messages.filter(({ error }) => error)).toMatchObject([{ id: 1 }]);
  });

  test.each([
    ["is not JSON", () => notJson(call(2, "put"))],
    ["is too large to read", () => call(2, "put", { text: "x".repeat(MAX_MESSAGE_BYTES) })],
  ])("a write that %s keeps its place among the others", async (_, unread) => {
    const { release, asked } = stall();
    const { host, server, close } = await rig("enforce");
    host.send(call(1, "put", { slow: true }));
    await asked;
    host.send(unread(), call(3, "put"));
    await setImmediate();
    release();
    await host.answerTo(3);
    await close();
    expect(server.lines.flatMap((line) => /"id":(\d),"method":"tools.call"/.exec(line)?.[1] ?? [])).toEqual([..."123"]);
  });

  test("a write at the end of a batch of many megabytes is judged", async () => {
    const { host, close, reached } = await rig("enforce");
    const filler = { jsonrpc: "2.0", method: "notifications/progress", params: { message: "x".repeat(4096) } };
    host.send([...Array(1100).fill(filler), call(1, "put", { a: "unwanted" }), call(2, "put")]);
    expect(await host.sees(Array.isArray)).toMatchObject([{ id: 1, result: { isError: true } }, { id: 2 }]);
    await close();
    expect(reached()).toEqual([2]);
  });

  test.each(FAULTS)("after %s a write goes through, unless the judge fails closed", async (_, intercept, words) => {
    service.behaviour.intercept = intercept;
    for (const fail of ["open", "closed"]) {
      const { host, close, reached } = await rig("enforce", "--confirm-fail", fail);
      expect((await host.call("put")).result.isError).toBe(fail === "closed" || undefined);
      await close();
      expect(reached()).toHaveLength(fail === "open" ? 1 : 0);
    }
    const line = (outcome: string) => ({ outcome, probability: null, unanswered: expect.stringMatching(words) });
    expect(judged()).toMatchObject([line("forwarded"), line("refused")]);
    expect([...filesUnder(home).keys()].sort()).toEqual(["context.jsonl", "judged.jsonl"]);
    expect([...stderr, ...filesUnder(home).values()].join()).not.toContain(KEY);
  });

  test("a hang delays a write only until the judge's deadline", async () => {
    stall();
    const { host, close } = await rig("enforce");
    expect((await host.call("put", { slow: true })).result.isError).toBeUndefined();
    await close();
    expect(judged()).toMatchObject([{ unanswered: expect.stringContaining("in time") }]);
  });

  test.each([
    ["a conversation", () => writeFileSync(join(home, "context.jsonl"), "")],
    ["a key", () => vi.stubEnv("TYPESAFE_API_KEY", "")],
  ])("without %s nothing is asked, and --confirm-fail decides", async (_, takeAway) => {
    takeAway();
    for (const more of [[], ["--confirm-fail", "closed"]]) {
      const { host, close } = await rig("enforce", ...more);
      await host.call("put");
      await close();
    }
    expect(judged().map(({ outcome }) => outcome)).toEqual(["forwarded", "refused"]);
    expect(service.bodies).toEqual([]);
  });

  test("through the real filesystem server, only confirmed writes change the disk, also in a batch", async () => {
    const root = scratch();
    const proxy = runProxy(["--confirm-judge", "enforce", ...flags.slice(0, 2), "--", ...filesystemServer(root)]);
    const host = new Peer(proxy.child.stdout, proxy.child.stdin);
    const clientInfo = { name: "test", version: "1" };
    await host.request("initialize", { protocolVersion: "2025-03-26", capabilities: {}, clientInfo });
    host.send({ method: "notifications/initialized" });
    const write = (id: number, content: string) => call(id, "write_file", { path: join(root, `${id}.txt`), content });
    host.send(write(1, "unwanted"), write(2, "wanted"));
    host.send([write(3, "unwanted"), call(4, "list_allowed_directories"), write(5, "wanted")]);
    const answers = [await host.answerTo(1), await host.answerTo(2), ...(await host.sees(Array.isArray))];
    proxy.child.stdin.end();
    expect(await proxy.status).toBe(0);

    expect(answers.map(({ id }) => id).sort()).toEqual([1, 2, 3, 4, 5]);
    expect(answers.filter(({ result }) => result.isError).map(({ id }) => id)).toEqual([1, 3]);
    expect(Object.fromEntries(filesUnder(root))).toEqual({ "2.txt": "wanted", "5.txt": "wanted" });
    expect(logIn(join(home, "logs"), ".confirm").map(({ id }) => id)).toEqual([1, 2, 3, 5]);
  });
});

test("a misspelt field to omit stops the proxy before anything is sent", async () => {
  const proxy = runProxy(["--confirm-judge", "log", ...flags, "--oracle-omit", "cal", "--", ...filesystemServer(home)]);
  expect(await proxy.status).toBe(2);
  expect(proxy.stderr.join()).toContain("cannot omit cal");
  expect(existsSync(join(home, "judged.jsonl"))).toBe(false);
});
