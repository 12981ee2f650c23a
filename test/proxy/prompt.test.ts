// The request `stretto/prompt`.
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratch } from "../support/programs.ts";
import { chainOf, delivered, flowFile, lookupsAt, playLibrary, type Script, SILENCE } from "./support/library.ts";
import { GUARDED_FLOW, greeting, promptFlowFile, say } from "./support/messages.ts";
import { logIn, memoryRig, realRig } from "./support/rig.ts";
import { captureStderr } from "./support/stderr.ts";

const ALL = (member: string) => [...chainOf(member), `get_member ${member}`].sort();
const THREAD = { threadId: "t" };
const serving = (flow = promptFlowFile()) => ["--flow", flow, "--flow-deadline", "60000"];

async function opened(flags: string[], script?: Script, open: typeof memoryRig | typeof realRig = memoryRig) {
  const rig = await open(flags, script as any);
  await playLibrary(rig, script);
  return rig;
}
const userLines = (logs: string) =>
  logIn(logs).flatMap(({ from, message }) => (from === "context" && message?.role === "user" ? message.content : []));

test("a message brings its chain of lookups, which a later call does not bring again", async () => {
  const { host, server } = await opened(serving(), {}, realRig);
  expect(await say(host, greeting("m7"), THREAD)).toEqual(["get_member m7", ...chainOf("m7")].sort());
  expect(lookupsAt(server).map(({ params }) => params._meta)).toEqual(Array(5).fill(THREAD));
  expect(delivered(await host.call("get_member", { id: "m7" }, THREAD))).toEqual([]);
  expect(server.bytes.toString()).not.toContain("stretto/prompt");
});

test.each([
  ["no flow", () => []],
  ["a flow that was learned without --on-prompt", () => serving(flowFile())],
  ["shadow", () => [...serving(), "--flow-shadow"]],
  ["the holdout", () => [...serving(), "--flow-holdout", "1"]],
  ["--never", () => [...serving(), "--never", "get_member"]],
  ["no room", () => [...serving(), "--flow-max-chars", "50"]],
])("with %s the content is empty, the message is heard, and the server gets nothing", async (_, flags) => {
  const logs = scratch();
  const { host, server, close } = await opened(["--record", logs, ...flags()]);
  const before = server.lines.length;
  expect((await host.request("stretto/prompt", { text: greeting("m7") })).result).toEqual({ content: [] });
  await close();
  expect(server.lines.slice(before)).toEqual([]);
  expect(userLines(logs)).toEqual([greeting("m7")]);
});

test("shadow logs what it would have looked up", async () => {
  const logs = scratch();
  const { host, close } = await opened(["--record", logs, ...serving(), "--flow-shadow"]);
  await say(host, greeting("m7"));
  await close();
  expect(logIn(logs, ".flow")[0]).toMatchObject({
    mode: "shadow",
    site: "(message)",
    offers: [{ tool: "get_member", arguments: { id: "m7" }, verdict: "make" }],
  });
});

test("a proxy that only forwards keeps it from the server, however it is written and split", async () => {
  const { host, server } = await opened([], {}, realRig);
  const before = server.lines.length;
  const spellings = [
    '{"params":{"text":"hi"},"jsonrpc":"2.0","method":"stretto\\/prompt","id":0}',
    '{"id":1,"method":"\\u0073tretto/prompt","params":{"text":"hi"}}',
    `{"jsonrpc":"2.0","id":2,"params":{"text":"${"x".repeat(300_000)}"},"method":"stretto/prompt"}`,
  ];
  for (const [id, line] of spellings.entries()) {
    host.output.write(line.slice(0, 20));
    await new Promise((resolve) => setTimeout(resolve, 20));
    host.send(line.slice(20));
    expect((await host.answerTo(id)).result).toEqual({ content: [] });
  }
  const ping = { jsonrpc: "2.0", id: 4, method: "ping" };
  host.send({ method: "stretto/prompt", params: { text: "hi" } }, [{ id: 3, method: "stretto/prompt" }, ping]);
  expect((await host.answerTo(3)).error).toMatchObject({ code: -32602, message: /params\.text/ });
  await server.sees(Array.isArray);
  expect(server.messages.slice(before)).toEqual([[ping]]);
});

describe("a message that also arrives by the context file", () => {
  test.each(["file first", "request first"])("is heard once: %s", async (order) => {
    const [logs, file] = [scratch(), join(scratch(), "context.jsonl")];
    const { host, close } = await opened(["--record", logs, "--context", file, ...serving()]);
    const write = (role: string, content: string) => appendFileSync(file, `${JSON.stringify({ role, content })}\n`);
    const messages = [greeting("m7"), "yes", "yes"];
    for (const text of messages) {
      if (order === "file first") write("user", text);
      expect(await say(host, text)).toEqual(text === "yes" ? [] : ALL("m7"));
      if (order !== "file first") write("user", text);
      write("assistant", "Sure?");
    }
    await close();
    expect(userLines(logs)).toEqual(messages);
  });
});

test("text that a machine sent starts no lookup, and is not logged", async () => {
  const logs = scratch();
  const { host, server, close } = await opened(["--record", logs, ...serving()]);
  expect(await say(host, `<task-notification>${greeting("m7")}</task-notification>`)).toEqual([]);
  await close();
  expect(lookupsAt(server)).toEqual([]);
  expect(JSON.stringify(logIn(logs))).not.toContain("m7");
});

test("a message with only another customer's record number fetches nothing", async () => {
  const { host, server } = await opened(
    [...serving(promptFlowFile(GUARDED_FLOW)), "--flow-threshold", "0.01"],
    {},
    realRig,
  );
  const own = "Hello, my card is m7 and when is loan L9123 due?";
  expect(await say(host, own, { threadId: "member" })).toContain("get_loan L9123");
  const made = lookupsAt(server).length;
  expect(await say(host, "Hello, when is loan L9124 due?", { threadId: "stranger" })).toEqual([]);
  expect(lookupsAt(server)).toHaveLength(made);
});

test.each([
  ["named", (threadId: string) => ({ threadId })],
  ["nameless", () => undefined],
])("two %s conversations at once never get each other's lookups", async (_, meta) => {
  const { host } = await opened(serving(), {}, realRig);
  const answers = await Promise.all(["m7", "m8"].map((member) => say(host, greeting(member), meta(member))));
  expect(answers).toEqual([ALL("m7"), ALL("m8")]);
});

test("a message that waits for the tool list never gets the lookups of a later one", async () => {
  const { host } = await opened(serving(), { opening: "initialized" });
  expect(await Promise.all(["m7", "m8"].map((member) => say(host, greeting(member))))).toEqual([[], ALL("m8")]);
});

test("at the deadline the message goes on with what has come", async () => {
  const answer = ({ params }: any) => (params?.name === "get_loan" ? SILENCE : undefined);
  const { host } = await opened(["--flow", promptFlowFile(), "--flow-deadline", "1500"], { answer });
  expect(await say(host, greeting("m7"))).toEqual(["get_member m7"]);
});

test("a flow that is replaced underneath the proxy does not gain lookups on the message", async () => {
  const stderr = captureStderr();
  const path = flowFile();
  const { host } = await opened(serving(path));
  promptFlowFile(undefined, path);
  for (const member of ["m7", "m8"]) expect(await say(host, greeting(member), THREAD)).toEqual([]);
  expect(stderr.join("")).toContain("lookups on the user's message. Restart the proxy to approve");
  expect(delivered(await host.call("get_member", { id: "m9" }, THREAD))).toEqual(chainOf("m9"));
});

test("a policy file approves them, also for a message that comes as it changes", async () => {
  captureStderr();
  const path = join(scratch(), "policy.json");
  const policy = { serve: promptFlowFile(), approved_tools: ["get_member"], deadline_ms: 60_000 };
  writeFileSync(path, JSON.stringify(policy));
  const { host } = await opened(["--policy", path]);
  expect(await say(host, greeting("m7"), THREAD)).toEqual([]);
  writeFileSync(path, JSON.stringify({ ...policy, approved_on_prompt: true }));
  expect(await say(host, greeting("m8"), { threadId: "u" })).toEqual(["get_member m8"]);
});
