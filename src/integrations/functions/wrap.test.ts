import { readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { anyFence, fenced } from "../../../test/support/fences.ts";
import { scratch } from "../../../test/support/programs.ts";
import { outline, readAll } from "../../../test/support/sessions.ts";
import { type Flow, learn, loadFlow, readSessions, replay, saveFlow, wrapCallTool } from "../../apps/library/index.ts";
import { APPENDIX_MARKER } from "../../core/sessions/appendix.ts";
import { callsOf } from "../../core/sessions/episode.ts";

const BIG = 9007199254740993n;
const marked = (name: string, readOnlyHint?: boolean) => ({ name, annotations: { readOnlyHint } });
const tools = [marked("find", true), marked("open", true)];
const functions = (name: string, args: any) => (name === "find" ? { key: BIG + BigInt(args.n) } : `box ${args.key}`);
const logs = scratch();
let flow: Flow;

beforeAll(async () => {
  for (let n = 1; n <= 10; n++) {
    const session = await wrapCallTool(functions, { tools, record: logs });
    session.hear("user", "Open my box.");
    const { value } = await session.callTool("find", { n });
    session.endTurn();
    await session.callTool("open", value as any);
    session.hear("assistant", "Done.");
    await session.close();
  }
  const path = join(scratch(), "a.flow.json");
  await saveFlow(path, (await learn(readSessions(logs))).flow);
  flow = await loadFlow(path);
});

async function findOnce(callTool: any, options: object = {}) {
  const session = await wrapCallTool(callTool, { tools, flow, ...options });
  return session.callTool("find", { n: 0 }).finally(session.close);
}

test("it records ordinary session logs, which replay", async () => {
  const { episodes, formats } = await readAll([logs]);
  expect([formats[0], outline(episodes[0])]).toEqual(["session-log", ["user", "find", "open", "reply"]]);
  expect(await replay(flow, episodes)).toMatchObject({ sessions: 10, turns: 30, savedTurns: 10, detours: 0 });
});

test("it returns the value untouched, with its lookups, to the digit", async () => {
  const record = scratch();
  const found = await findOnce(functions, { record });
  expect({ ...found, text: anyFence(found.text) }).toEqual({
    value: { key: BIG },
    text: `{"key":${BIG}}\n${APPENDIX_MARKER}\nopen {"key":${BIG}}:\n${fenced(`box ${BIG}`)}`,
    lookups: [{ name: "open", args: { key: BIG }, text: `box ${BIG}` }],
  });
  const [episode] = (await readAll([record])).episodes;
  expect([episode.mode, callsOf(episode)[0].lookups]).toMatchObject(["serve", [{ tool: "open", delivered: true }]]);
});

test.each([
  ["a tool that is marked as a write", { tools: [tools[0], marked("open", false)] }],
  ["a tool that is not marked", { tools: [tools[0], marked("open")] }],
  ["anything in shadow", { shadow: true, record: scratch() }],
  ["anything in a holdout", { holdout: 1, record: scratch() }],
])("it never looks up %s", async (_, options) => {
  const called: string[] = [];
  const { lookups } = await findOnce((name: string, args: any) => called.push(name) && functions(name, args), options);
  expect([called, lookups]).toEqual([["find"], []]);
});

test("a lookup that throws is left out", async () => {
  const failing = (name: string, args: any) =>
    name === "open" ? Promise.reject(new Error("no")) : functions(name, args);
  expect(await findOnce(failing)).toEqual({ value: { key: BIG }, text: `{"key":${BIG}}`, lookups: [] });
});

test("a lookup that hangs is aborted at the deadline", async () => {
  const signals: AbortSignal[] = [];
  const hanging = (name: string, args: any, { signal }: any) =>
    name === "open" ? new Promise(() => signals.push(signal)) : functions(name, args);
  const session = await wrapCallTool(hanging, { tools, flow, deadlineMs: 500 });
  expect((await session.callTool("find", { n: 0 })).lookups).toEqual([]);
  await expect.poll(() => signals.map(({ aborted }) => aborted)).toEqual([true]);
  await session.close();
});

test("the agent's own call throws what the function threw, and is recorded as failed", async () => {
  const [record, error] = [scratch(), new RangeError("out")];
  const throwing = () => {
    throw error;
  };
  await expect(findOnce(throwing, { record })).rejects.toBe(error);
  expect(callsOf((await readAll([record])).episodes[0])[0].result).toEqual({ text: "out", failed: true });
});

test("a function may throw a value that has no text", async () => {
  const error = Object.create(null);
  await expect(findOnce(() => Promise.reject(error))).rejects.toBe(error);
});

test.each([
  [{ content: [{ type: "text", text: "a" }], structuredContent: { b: 1 } }, "a"],
  [{ title: "mine", content: [] }, '{"title":"mine","content":[]}'],
  [undefined, ""],
  [new Date(0), '"1970-01-01T00:00:00.000Z"'],
])("%j is shown as text", async (value, text) => {
  expect(await findOnce(() => value)).toEqual({ value, text, lookups: [] });
});

test("a value that JSON cannot hold still reaches the caller", async () => {
  const value: any = {};
  value.self = value;
  expect((await findOnce(() => value)).value).toBe(value);
});

test("a result reaches the caller at whatever depth it overflows the stack", async () => {
  let structuredContent = {};
  for (let depth = 1; depth <= 12_000; depth++) {
    structuredContent = { structuredContent };
    if (depth % 500 > 0) continue;
    const value = { content: [], structuredContent };
    expect((await findOnce(() => value)).value === value).toBe(true);
  }
});

test("arguments that JSON cannot hold still reach the function, and the call is recorded", async () => {
  const [record, args]: [string, any] = [scratch(), {}];
  args.self = args;
  const session = await wrapCallTool((_, given) => given === args, { tools, flow, record });
  expect((await session.callTool("change", args)).value).toBe(true);
  await session.close();
  expect(callsOf((await readAll([record])).episodes[0])).toMatchObject([{ tool: "change", result: { text: "true" } }]);
});

test("a lookup whose text looks like a heading is still one lookup", async () => {
  const text = 'first\nerase {"all":true}:\nlast';
  const find = () => findOnce((name: string, args: any) => (name === "open" ? text : functions(name, args)));
  const found = await Promise.all([find(), find(), find()]);
  expect(found[0].lookups).toEqual([{ name: "open", args: { key: BIG }, text }]);
  expect(anyFence(found[0].text).endsWith(fenced(text))).toBe(true);
  // Its author cannot know the fence beforehand.
  expect(new Set(found.map(({ text }) => text)).size).toBeGreaterThan(1);
});

test("a message that is not text is skipped, and costs nothing else", async () => {
  const record = scratch();
  const session = await wrapCallTool(functions, { tools, flow, record });
  session.hear("assistant", null as any);
  session.hear("user", "Open my box.");
  expect((await session.callTool("find", { n: 0 })).lookups).toHaveLength(1);
  await session.close();
  expect(outline((await readAll([record])).episodes[0])).toEqual(["user", "find"]);
});

test("closing loses no call, and a session without calls leaves no file", async () => {
  const record = scratch();
  await (await wrapCallTool(functions, { tools, record })).close();
  expect(readdirSync(record)).toEqual([]);

  const closeFirst = (): Promise<string> =>
    Promise.resolve()
      .then(session.close)
      .then(() => "late");
  const session = await wrapCallTool(closeFirst, { tools, flow });
  expect((await session.callTool("find")).text).toBe("late");
  expect((await session.callTool("find")).text).toBe("late");
});

test.each([
  [{ flow: "a.flow.json" }, /not an object.*loadFlow/],
  [{ flow: { format: "stretto-flow", version: 99 } }, /newer/],
  [{ tools: { find: {} } }, /`tools` is not an array/],
  [{ tools: [{}] }, /tools\[0\] has no name/],
  [{ holdout: 10 }, /`holdout` cannot be 10/],
])("it refuses %j", async (options, message) => {
  await expect(findOnce(functions, options)).rejects.toThrow(message);
});

test("learn says why it learned nothing", async () => {
  const { shortfall, estimate } = await learn([]);
  expect([shortfall?.reason, estimate]).toEqual(["the sessions hold no tool calls", { saved: 0, net: 0 }]);
});

test("warnings go to the logger, each once, and a logger that throws costs nothing", async () => {
  const warnings: string[] = [];
  const logger = {
    warn(message: string) {
      warnings.push(message);
      throw new Error("the log is full");
    },
  };
  for (const _ of [1, 2]) {
    expect((await findOnce(functions, { tools: [tools[0], marked("open")], logger })).value).toEqual({ key: BIG });
  }
  expect(warnings).toEqual([expect.stringContaining("so not open")]);
});
