import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { APPENDIX_MARKER } from "../../src/core/sessions/appendix.ts";
import { StrettoError } from "../../src/util/errors.ts";
import { anyFence, fenced } from "../support/fences.ts";
import { runs } from "../support/fuzz.ts";
import { PROXY, runNode, scratch } from "../support/programs.ts";
import {
  call,
  chainOf,
  dataFor,
  delivered,
  flowFile,
  isOurs,
  loansOf,
  lookupsAt,
  playLibrary,
  SILENCE,
  served,
  silentOn,
  TOOLS,
} from "./support/library.ts";
import { textResult } from "./support/peer.ts";
import { logIn, realRig } from "./support/rig.ts";
import { captureStderr } from "./support/stderr.ts";

const stderr = captureStderr();
afterEach(() => void vi.useRealTimers());

test("a chain of lookups rides on the result, after the server's own bytes, and a big id keeps its digits", async () => {
  const logs = scratch();
  const rig = await realRig(["--flow", flowFile(), "--record", logs, "--flow-deadline", "60000"]);
  const own =
    '{"jsonrpc":"2.0", "id":9007199254740993,"result":{"x":1.0,"content":[{"text":"{\\"loans\\":[\\"\\u00e9-1\\"]}","type":"text"}';
  await playLibrary(rig, {
    answer: ({ params }, server) => {
      if (params.name === "get_member") server.send(`${own}],"y":1e2}}\r`);
      return params.name === "get_member" ? SILENCE : undefined;
    },
  });
  rig.host.send(
    '{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"name":"get_member","arguments":{"id":"m"}}}',
  );
  const line = await rig.host.until(() => rig.host.lines[2]);
  const block = [
    APPENDIX_MARKER,
    'get_loan {"id":"é-1"}:',
    fenced('{"book":"book-of-é-1"}'),
    'get_book {"id":"book-of-é-1"}:',
    fenced('{"note":"get_book done for book-of-é-1"}'),
  ];
  expect(anyFence(line)).toBe(`${own},${JSON.stringify({ type: "text", text: block.join("\n") })}],"y":1e2}}\r`);
  expect(await rig.close()).toBe(0);
  expect([rig.host.lines.length, rig.stderr]).toEqual([3, []]);
  expect(
    logIn(logs)
      .slice(-7)
      .map(({ from }) => from),
  ).toEqual(["client", "server", "proxy", "server", "proxy", "server", "proxy"]);
  expect(readFileSync(join(logs, readdirSync(logs).sort()[1]), "utf8")).toContain(
    '"from":"proxy","for":9007199254740993,',
  );
});

test("a number too big for a double reaches a lookup's arguments digit for digit", async () => {
  const rig = await realRig(["--flow", flowFile(), "--flow-deadline", "60000"]);
  await playLibrary(rig, {
    answer: ({ params }) => (params.name === "get_member" ? textResult('{"loans":[9007199254740993]}') : undefined),
  });
  expect(delivered(await rig.host.call("get_member", { id: "m" }))).toContain("get_loan 9007199254740993");
  expect(rig.server.lines.join("\n")).toContain('"arguments":{"id":9007199254740993}');
  await rig.close();
});

test("a bad flow stops the proxy before it starts the server", async () => {
  const missing = join(scratch(), "none.flow.json");
  const cases: [string, RegExp][] = [
    [missing, /no such file/],
    [flowFile((flow) => (flow.costs.turn = "much")), /costs\.turn/],
    [flowFile((flow) => flow.version++), /newer/],
  ];
  for (const [flow, reason] of cases) {
    const run = await runNode(PROXY, ["--flow", flow, "--", "echo", "started"]);
    expect(run).toEqual({ status: 125, stdout: "", stderr: expect.stringMatching(reason) });
    expect(run.stderr).toContain(flow);
  }
});

test("independent lookups are all sent before any is answered", async () => {
  const { server, member } = await served([], { answer: (message) => (isOurs(message) ? SILENCE : undefined) });
  void member("m");
  await server.until(() => lookupsAt(server).length === 2);
  expect(
    lookupsAt(server)
      .map(({ params }) => `${params.name} ${params.arguments.id}`)
      .sort(),
  ).toEqual(loansOf("m"));
});

test("what the agent holds or asks for in the same turn is not looked up, until a write; its own calls always go on", async () => {
  const { host, server, member } = await served(["--flow-tools", "get_loan", "--flow-threshold", "0"]);
  host.send(call(1, "get_member", "m"), call(2, "get_loan", "loan-m-a"));
  expect(delivered(await host.answerTo(1))).toEqual(["get_loan loan-m-b"]);
  expect(delivered(await member("m"))).toEqual([]);
  expect(server.messages.filter(({ params }) => params?.name === "get_member")).toHaveLength(2);
  const afterWrite = [await host.call("renew", { id: "x" }), await member("m")];
  expect(afterWrite.flatMap(delivered).sort()).toEqual(loansOf("m"));
});

test.each([
  [["--flow-per-call", "3"], 3, 3],
  [["--flow-per-session", "5"], 4, 1],
  [["--flow-threshold", "1"], 0, 0],
  [["--flow-decider", "habit", "--flow-threshold", "0"], 4, 4],
])("%j bounds the lookups", async (flags, first, second) => {
  const { member } = await served(flags);
  expect([delivered(await member("m")).length, delivered(await member("n")).length]).toEqual([first, second]);
});

test("a lookup that fails, hangs, is too large or is not text is left out, and a late answer is swallowed", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const results: any = {
    failing: textResult("no", { isError: true }),
    hanging: SILENCE,
    large: textResult("x".repeat(31_000)),
    picture: {
      content: [
        { type: "text", text: "see:" },
        { type: "image", data: "", mimeType: "image/png" },
      ],
    },
    asking: { resultType: "input_required", requestState: "s" },
    fine: textResult("ok"),
  };
  const answer = ({ params }: any) =>
    params.name === "get_member" ? textResult({ loans: Object.keys(results) }) : results[params.arguments?.id];
  const { host, server, member } = await served(["--flow-deadline", "900", "--flow-threshold", "0"], { answer });
  const pending = member("m");
  await server.until(() => lookupsAt(server).length === 6);
  await host.request("ping");
  vi.advanceTimersByTime(899);
  await host.request("ping");
  expect(host.messages).toHaveLength(4);
  vi.advanceTimersByTime(1);
  expect(delivered(await pending)).toEqual(["get_loan fine"]);
  const { params } = await server.sees(({ method }) => method === "notifications/cancelled");
  expect(params.requestId).toBe(lookupsAt(server).find((lookup) => lookup.params.arguments.id === "hanging").id);
  server.send({ id: params.requestId, result: textResult("late") });
  await host.request("ping");
  expect(host.messages.filter(isOurs)).toEqual([]);
});

test("after a slow call, lookups get less time", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  const { host, server } = await served(["--flow-deadline", "2000"], {
    answer: ({ method }) => (method === "tools/call" ? SILENCE : undefined),
  });
  host.send(call(1, "get_member", "m"));
  await server.sees(({ id }) => id === 1);
  vi.advanceTimersByTime(4000);
  server.send({ id: 1, result: textResult(dataFor("get_member", { id: "m" })) });
  await server.sees(isOurs);
  vi.advanceTimersByTime(250);
  expect(delivered(await host.answerTo(1))).toEqual([]);
});

test("a held result goes out when the server dies", async () => {
  const { host, server, member, session } = await served([], { answer: silentOn("-b") });
  const pending = member("m");
  await server.until(() => lookupsAt(server).length === 2);
  await host.request("ping");
  server.output.end();
  expect(delivered(await pending)).toEqual(["get_loan loan-m-a"]);
  await session.done;
  expect(host.messages.filter(({ error }) => error)).toEqual([]);
});

test("a tool whose lookups keep failing rests, and is tried again later", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const { server, member } = await served(["--flow-threshold", "0"], {
    answer: (message) => (isOurs(message) ? textResult("down", { isError: true }) : undefined),
  });
  for (const id of ["a", "b", "c", "d", "e"]) await member(id);
  expect(lookupsAt(server)).toHaveLength(6);
  expect(stderr.at(-1)).toMatch(/get_loan keep failing.*rests for 60 s/);
  vi.advanceTimersByTime(60_001);
  await member("f");
  expect(lookupsAt(server).length).toBeGreaterThan(6);
});

test("conversations share neither results nor what was delivered", async () => {
  const { member } = await served(["--flow-per-call", "2"]);
  expect(delivered(await member("m", { threadId: "one" }))).toEqual(loansOf("m"));
  expect(delivered(await member("n", { threadId: "two" }))).toEqual(loansOf("n"));
  expect(delivered(await member("m", { "vscode.conversationId": "three" }))).toEqual(loansOf("m"));
});

test("among several hosts, calls that name no conversation share nothing", async () => {
  const { member } = await served(["--flow-per-call", "2"], { shared: true });
  expect([delivered(await member("m")), delivered(await member("n")), delivered(await member("m"))]).toEqual(
    ["m", "n", "m"].map(loansOf),
  );
});

test.each([
  [undefined, "server", [], /not get_loan \(the server does not mark it.*--reads get_loan/],
  [undefined, "user", chainOf("m"), undefined],
  [false, "user", [], /not get_loan \(the server marks it readOnlyHint: false/],
])("a tool marked %s, which the flow holds on the word of the %s", async (readOnlyHint, voucher, lookups, notice) => {
  const flow = flowFile((flow) => (flow.tools.get_loan.read_by = voucher));
  const tools = TOOLS.map((tool) => (tool.name === "get_loan" ? { ...tool, annotations: { readOnlyHint } } : tool));
  const before = stderr.length;
  const { member } = await served(["--flow", flow, "--flow-tools", "get_loan,get_book"], { tools });
  expect(delivered(await member("m"))).toEqual(lookups);
  expect(stderr.slice(before)).toEqual(notice ? [expect.stringMatching(notice)] : []);
});

test("hidden, credential-like and excluded paths are never passed", async () => {
  const loans = ["/a/.env", "/a/.ssh/config", "/a/host.pem", "/a/private/b.txt", "/a/b.txt"];
  const answer = ({ params }: any) => (params.name ? textResult({ loans }) : undefined);
  const { server, member } = await served(["--flow-exclude", "private/**", "--flow-threshold", "0"], { answer });
  await member("m");
  expect(lookupsAt(server).map(({ params }) => params.arguments.id)).toEqual(["/a/b.txt"]);
});

test("no flow, however edited, makes the proxy call a write", async () => {
  const names = ["get_member", "get_loan", "get_book", "renew", "unlisted", "__proto__", "Get_Loan"];
  const name = fc.constantFrom(...names);
  const edits = fc.array(
    fc.record({ from: name, to: name, voucher: fc.constantFrom("server", "user"), rename: fc.boolean() }),
    { maxLength: 3 },
  );
  const marks = fc.array(fc.constantFrom(true, true, false, undefined, "true", 1), { minLength: 3, maxLength: 3 });
  const flags = fc.subarray([
    "--flow-threshold=0",
    "--flow-explore=1",
    `--flow-tools=${names}`,
    "--flow-decider=habit",
  ]);
  let [made, reachingForAWrite] = [0, 0];
  await fc.assert(
    fc.asyncProperty(edits, marks, flags, fc.boolean(), async (edits, marks, flags, hostLists) => {
      const path = flowFile((flow) => {
        for (const { from, to, voucher, rename } of edits) {
          Object.defineProperty(flow.tools, to, {
            value: { ...flow.tools.get_loan, read_by: voucher },
            enumerable: true,
            configurable: true,
          });
          for (const lookup of Object.values<any>(flow.sites).flat())
            if (lookup.tool === from || !rename) lookup.tool = to;
        }
      });
      const flow = JSON.parse(readFileSync(path, "utf8"));
      const tools = TOOLS.map((tool, i) => (i < 3 ? { ...tool, annotations: { readOnlyHint: marks[i] } } : tool));
      const rig = await served(["--flow", path, ...flags], {
        tools,
        opening: hostLists ? "listed" : "initialized",
      }).catch((error) => {
        if (!(error instanceof StrettoError)) throw error;
      });
      if (!rig) return;
      await rig.member("m");
      await rig.host.call("get_loan", { id: "x" });
      await rig.close();
      if (flow.sites.get_member[0].tool === "renew") reachingForAWrite++;
      for (const { params } of lookupsAt(rig.server)) {
        made++;
        const live = tools.find((tool) => tool.name === params.name);
        const mark = live?.annotations.readOnlyHint;
        expect(mark === true || (live && mark === undefined && flow.tools[params.name].read_by === "user")).toBe(true);
      }
    }),
    runs(150),
  );
  expect(Math.min(made, reachingForAWrite)).toBeGreaterThan(5);
});

test("an agent that repeats what it was given brings a warning", async () => {
  const { host, member } = await served();
  for (const [name, id] of delivered(await member("m")).map((heading) => heading.split(" ")))
    await host.call(name, { id });
  expect(stderr.filter((line) => line.includes("the host may be hiding"))).toHaveLength(1);
});

test("a flow log that cannot be written costs no lookup", async () => {
  const file = join(scratch(), "file");
  writeFileSync(file, "");
  const { member, close } = await served(["--flow-log", join(file, "log")]);
  expect(delivered(await member("m"))).toEqual(chainOf("m"));
  await close();
  expect(stderr.at(-1)).toContain("cannot write the log");
});
