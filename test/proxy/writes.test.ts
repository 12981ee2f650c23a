// No lookup is delivered that a write may have overtaken, however the write came and went.
import { expect, test } from "vitest";
import { successOf } from "../support/calls.ts";
import { StdioHost } from "../transports/hosts.ts";
import { servingFlags } from "../transports/library-flow.ts";
import { sendJson, startUpstream } from "../transports/upstream-server.ts";
import { call, chainOf, delivered, lookupsAt, served, silentOn, TOOLS } from "./support/library.ts";
import { textResult } from "./support/peer.ts";
import { captureStderr } from "./support/stderr.ts";

captureStderr();

test.each([
  ["in the same conversation", call(2, "renew", "x")],
  [
    "in another conversation",
    { id: 2, method: "tools/call", params: { name: "renew", arguments: {}, _meta: { threadId: "other" } } },
  ],
  ["inside a batch", [call(2, "renew", "x")]],
  ["of a tool that is not listed", call(2, "surprise", "x")],
])("a write %s overtakes the lookups", async (_, write) => {
  const { host, server, member } = await served([], { answer: silentOn("-b") });
  const pending = member("m");
  await server.until(() => lookupsAt(server).length === 2);
  host.send(write);
  expect(delivered(await pending)).toEqual([]);
});

test("a cancelled write holds lookups back until the server answers it", async () => {
  const { host, server, member } = await served([], { answer: silentOn("slow") });
  host.send(call(1, "renew", "slow"), { method: "notifications/cancelled", params: { requestId: 1 } });
  expect(delivered(await member("m"))).toEqual([]);
  server.send({ id: 1, result: textResult("done") });
  expect(delivered(await member("n"))).toEqual(expect.arrayContaining(chainOf("n")));
});

const BOOK_WRITES = TOOLS.map((tool) =>
  tool.name === "get_book" ? { ...tool, annotations: { readOnlyHint: false } } : tool,
);

test("a call that the flow took for a read is a write once the list says so", async () => {
  const script = { tools: BOOK_WRITES, opening: "initialized" as const, answer: silentOn("slow") };
  const { host, server, member } = await served([], script);
  host.send(call(1, "get_book", "slow"));
  expect(delivered(await member("m"))).toEqual([]);
  server.send({ id: 1, result: textResult("done") });
  expect(delivered(await member("n"))).toContain("get_loan loan-n-a");
});

test("reads that are sent together before the list is known all carry their lookups", async () => {
  const { member } = await served([], { opening: "initialized" });
  expect((await Promise.all([member("m"), member("n")])).flatMap(delivered).sort()).toEqual(
    [...chainOf("m"), ...chainOf("n")].sort(),
  );
});

test("once the list has changed, any call may be a write, and overtakes the lookups", async () => {
  const { host, server, member } = await served([], { answer: silentOn("-b") });
  const pending = member("m");
  await server.until(() => lookupsAt(server).length === 2);
  server.send({ method: "notifications/tools/list_changed" });
  await host.request("ping");
  host.send(call(1, "get_book", "x"));
  server.send({ id: lookupsAt(server)[1].id, result: textResult("stale") });
  expect(delivered(await pending)).toEqual([]);
});

test("a write counts on when the host uses its id again", async () => {
  const { host, member } = await served([], { answer: silentOn("slow") });
  host.send(call(1, "renew", "slow"), call(1, "get_book", "x"));
  expect(delivered(await member("m"))).toEqual([]);
});

test.each([
  ["broke", (response: any) => response.destroy(), false],
  ["timed out at a gateway", (response: any) => response.writeHead(504).end(), false],
  ["was refused", (response: any) => response.writeHead(403).end(), true],
])("a write whose HTTP request %s holds lookups back only if it may still be running", async (_, fail, isOver) => {
  const upstream = await startUpstream(({ tool }, response) => tool === "write" && Boolean(fail(response)));
  const host = await new StdioHost([...(await servingFlags()), "--upstream", upstream.url]).open();
  expect(await host.call("write")).toHaveProperty("error");
  expect(successOf(await host.call("find_shelf", { reader: "ann" })).content).toHaveLength(isOver ? 2 : 1);
});

test("a server that forgot the session may have been replaced, so its tools are listed again", async () => {
  const tools = ["find_shelf", "get_book"].map((name) => ({
    name,
    annotations: { readOnlyHint: name !== "get_book" },
  }));
  let replaced = false;
  const upstream = await startUpstream(
    ({ message }, response) =>
      replaced && message?.method === "tools/list" && sendJson(response, { id: message.id, result: { tools } }),
  );
  const host = await new StdioHost([...(await servingFlags()), "--upstream", upstream.url]).open();
  expect(successOf(await host.call("find_shelf", { reader: "ann" })).content).toHaveLength(2);
  replaced = true;
  upstream.sessions.clear();
  expect(await host.call("find_shelf", { reader: "bob" })).toHaveProperty("error");
  expect(successOf(await host.call("find_shelf", { reader: "bob" })).content).toHaveLength(1);
  expect(upstream.calls("get_book")).toHaveLength(2);
});
