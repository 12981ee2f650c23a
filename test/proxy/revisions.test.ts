import { afterEach, expect, test, vi } from "vitest";
import { chainOf, delivered, isOurs, loansOf, lookupsAt, SILENCE, served, TOOLS } from "./support/library.ts";
import { textResult } from "./support/peer.ts";
import { captureStderr } from "./support/stderr.ts";

const stderr = captureStderr();
afterEach(() => void vi.useRealTimers());

const MCP = "io.modelcontextprotocol/";
const STATELESS = {
  [`${MCP}protocolVersion`]: "2026-07-28",
  [`${MCP}clientInfo`]: { name: "test" },
  [`${MCP}clientCapabilities`]: { elicitation: {} },
};
const holdLookups = (message: any) => (isOurs(message) ? SILENCE : undefined);
const ourLists = (server: any) =>
  server.messages.filter((message: any) => isOurs(message) && message.method === "tools/list");

test("a stateless first call is served, and our requests carry the revision and no capabilities", async () => {
  const { server, host } = await served([], { opening: "none" });
  const _meta = {
    ...STATELESS,
    threadId: "t",
    traceparent: "00",
    progressToken: 0,
    [`${MCP}logLevel`]: "debug",
    "claudecode/toolUseId": "u",
  };
  const answer = await host.request("tools/call", {
    name: "get_member",
    arguments: { id: "m" },
    _meta,
    requestState: "s",
    inputResponses: {},
  });
  expect(delivered(answer)).toEqual(chainOf("m"));
  const ours = server.messages.filter(isOurs);
  expect(ours.map(({ params }) => Object.keys(params).join())).toEqual([
    "_meta",
    ...Array(4).fill("name,arguments,_meta"),
  ]);
  for (const { params } of ours)
    expect(params._meta).toEqual({ ...STATELESS, [`${MCP}clientCapabilities`]: {}, threadId: "t", traceparent: "00" });
});

test("a stateless list is fetched again once it is old", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const { server, member } = await served([], { opening: "none" });
  await member("m", STATELESS);
  await member("n", STATELESS);
  expect(ourLists(server)).toHaveLength(1);
  vi.advanceTimersByTime(60_001);
  expect(delivered(await member("o", STATELESS))).toEqual(chainOf("o"));
  expect(ourLists(server)).toHaveLength(2);
});

test("nothing of ours is sent before the host has finished its handshake", async () => {
  const { host, server, member } = await served([], { opening: "none" });
  await host.request("initialize");
  await member("m");
  expect(server.messages.filter(isOurs)).toEqual([]);
});

test("pages are followed, through an empty cursor, until a cursor repeats", async () => {
  const pages: any = {
    undefined: { tools: [TOOLS[0]], nextCursor: "" },
    "": { tools: [TOOLS[1]], nextCursor: "c" },
    c: { tools: [TOOLS[2]], nextCursor: "c" },
  };
  const { server, member } = await served([], {
    answer: ({ method, params }) => (method === "tools/list" ? pages[params.cursor] : undefined),
  });
  expect(delivered(await member("m"))).toEqual(chainOf("m"));
  expect(ourLists(server).map(({ params }: any) => params.cursor)).toEqual([undefined, "", "c"]);
});

test("a tool that the server stops marking as a read is not looked up again", async () => {
  const tools = structuredClone(TOOLS);
  const { host, server, member } = await served([], { tools });
  tools[2].annotations.readOnlyHint = false;
  server.send({ method: "notifications/tools/list_changed" });
  await host.sees(({ method }) => method);
  expect(delivered(await member("m"))).toEqual(loansOf("m"));
});

test("without a tool list, the result passes and one line says why", async () => {
  const { server, member } = await served([], { answer: ({ method }) => (method === "tools/list" ? {} : undefined) });
  expect([delivered(await member("m")), delivered(await member("n")), ourLists(server).length]).toEqual([[], [], 1]);
  expect(stderr.at(-1)).toContain("cannot get the server's tool list");
});

test("a tool that requires tasks is never looked up", async () => {
  const tools = TOOLS.map((tool) =>
    tool.name === "get_book" ? { ...tool, execution: { taskSupport: "required" } } : tool,
  );
  expect(delivered(await (await served([], { tools })).member("m"))).toEqual(loansOf("m"));
});

test.each([
  ["tasks/result", { task: { taskId: "t", status: "working" } }, textResult("done")],
  ["tasks/get", { resultType: "task", taskId: "t", status: "working" }, { taskId: "t", status: "completed" }],
])("a write that runs as a task is in flight until %s shows its end", async (poll, handle, end) => {
  const answer = ({ method, params }: any) => (params.name === "renew" ? handle : method === poll ? end : undefined);
  const { host, member } = await served([], { answer });
  expect((await host.call("renew")).result).toEqual(handle);
  expect(delivered(await member("m"))).toEqual([]);
  await host.request(poll, { taskId: "t" });
  expect(delivered(await member("n"))).toEqual(expect.arrayContaining(chainOf("n")));
});

test("cancelling a held result cancels its lookups, sends nothing, and leaves them to be made again", async () => {
  let holding = true;
  const { host, server, member } = await served([], {
    answer: (message) => (holding ? holdLookups(message) : undefined),
  });
  host.send({ id: 1, method: "tools/call", params: { name: "get_member", arguments: { id: "m" } } });
  await server.until(() => lookupsAt(server).length === 2);
  host.send({ method: "notifications/cancelled", params: { requestId: 1 } });
  holding = false;
  await host.request("ping");
  expect(server.messages.flatMap(({ params }) => params?.requestId ?? [])).toEqual([
    1,
    ...lookupsAt(server).map(({ id }) => id),
  ]);
  expect(delivered(await member("m"))).toEqual(chainOf("m"));
  expect(host.messages.filter(({ id }) => id === 1)).toEqual([]);
});

test("the server's requests and notifications flow both ways while a result is held", async () => {
  const { host, server } = await served(["--flow-tools", "get_loan"], { answer: holdLookups });
  host.send({ id: 0, method: "tools/call", params: { name: "get_member", arguments: { id: "m" } } });
  await server.until(() => lookupsAt(server).length === 2);
  server.send({ method: "notifications/progress", params: { progressToken: 0 } });
  host.onMessage = ({ id, method }) => method === "roots/list" && host.send({ id, result: { roots: [] } });
  expect((await server.request("roots/list", {}, 0)).result).toEqual({ roots: [] });
  expect(host.messages.at(-2).method).toBe("notifications/progress");
  for (const { id } of lookupsAt(server)) server.send({ id, result: textResult("ok") });
  expect(delivered(await host.answerTo(0))).toEqual(loansOf("m"));
});

test("a question for the user is refused when only a lookup can have caused it, and passed on otherwise", async () => {
  const { host, server, member } = await served([], {
    answer: (message) => (message.id === "open" ? SILENCE : holdLookups(message)),
  });
  const pending = member("m");
  host.send({ id: "open", method: "resources/read", params: {} });
  await server.until(() => lookupsAt(server).length === 2);
  server.send({ id: 1, method: "elicitation/create", params: {} }, { id: "open", result: {} });
  expect(await server.request("elicitation/create", {}, 2)).toHaveProperty("error");
  expect(delivered(await pending)).toEqual([]);
  expect(host.messages.flatMap(({ id, method }) => (method ? id : []))).toEqual([1]);
  await member("n");
  expect(lookupsAt(server)).toHaveLength(2);
});

test("two calls under one id get their own answers and no lookups", async () => {
  const { host, server } = await served();
  host.send(
    ...["m", "n"].map((id) => ({ id: 1, method: "tools/call", params: { name: "get_member", arguments: { id } } })),
  );
  await host.until(() => host.messages.filter(({ id }) => id === 1).length === 2);
  expect(lookupsAt(server)).toEqual([]);
});
