import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { successOf } from "../support/calls.ts";
import { PROXY, runNode, scratch } from "../support/programs.ts";
import { eventually, isRunning, listeningProxy, MIB, PLAIN_COMMAND, sessionLogs } from "./harness.ts";
import { cancellation, HttpHost, initialize, rpc, STATEFUL, STATELESS, valueIn } from "./hosts.ts";
import { startUpstream } from "./upstream-server.ts";

const TOKEN = "t0ken-of-the-proxy";
const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

function tokenFlags(content = `\ufeff${TOKEN}\r\n`): string[] {
  const file = join(scratch(), "token");
  writeFileSync(file, content);
  return ["--listen-token-file", file];
}

const stateOf = async (host: HttpHost) => valueIn(await host.call("state"));

describe("at the door", () => {
  test("a request needs the token, a loopback Host and no foreign Origin, and the token goes no further", async () => {
    const upstream = await startUpstream();
    const { url } = await listeningProxy([...tokenFlags(), "--upstream", upstream.url]);
    const statusWith = async (headers: Record<string, string>) =>
      (await new HttpHost(url).post(initialize(), headers).ended).status;
    expect(await statusWith({})).toBe(401);
    expect(await statusWith(bearer(`${TOKEN}x`))).toBe(401);
    for (const host of ["shop.example", "127.0.0.1.shop.example", "localhost.shop.example:80"]) {
      expect(await statusWith({ ...bearer(TOKEN), host })).toBe(403);
      expect(await statusWith({ ...bearer(TOKEN), origin: `http://${host}` })).toBe(403);
    }
    expect(await statusWith({ ...bearer(TOKEN), origin: "null" })).toBe(403);
    expect(upstream.seen).toEqual([]);
    expect(await statusWith({ ...bearer(TOKEN), host: "localhost:1", origin: "http://[::1]:3000" })).toBe(200);
    expect(JSON.stringify(upstream.seen)).not.toContain(TOKEN);
    expect((await fetch(new URL("/health", url))).status).toBe(200);
  });

  test("what is not MCP gets a status and a JSON-RPC error that say why", async () => {
    const { url } = await listeningProxy(PLAIN_COMMAND);
    const host = await new HttpHost(url).open();
    const ping = JSON.stringify(rpc(1, "ping"));
    const cases: [HttpHost, string, Record<string, string>, string | undefined, number, string][] = [
      [host, "POST", {}, "{", 400, "not JSON"],
      [host, "POST", {}, "[]", 400, "not a JSON-RPC message"],
      [host, "POST", { "content-type": "text/plain" }, ping, 415, "Content-Type"],
      [host, "POST", { "mcp-protocol-version": "1999-01-01" }, ping, 400, STATEFUL],
      [host, "PUT", {}, ping, 405, "POST"],
      [new HttpHost(url), "POST", {}, ping, 400, "Send initialize first"],
      [new HttpHost(url), "POST", { "mcp-protocol-version": STATELESS }, ping, 400, "_meta lacks"],
      [new HttpHost(url), "GET", {}, undefined, 405, "POST"],
      [new HttpHost(`${url}/else`), "POST", {}, ping, 404, "/mcp"],
    ];
    for (const [from, method, headers, body, status, why] of cases) {
      const response = await from.exchange(method, headers, body).ended;
      expect([response.status, JSON.parse(response.text).error.message]).toEqual([
        status,
        expect.stringContaining(why),
      ]);
    }
  });

  test("the proxy does not start on a bad address, a busy one or an unusable token", async () => {
    const busy = new URL((await startUpstream()).url).host;
    const cases: [string[], number, string][] = [
      [["here"], 2, "HOST:PORT"],
      [["0", "--listen-idle", "soon"], 2, "--listen-idle"],
      [[busy], 125, "the address is in use"],
      [["0", ...tokenFlags("\n")], 125, "it is empty"],
      [["0", "--listen-token-file", join(scratch(), "none")], 125, "no such file"],
    ];
    for (const [flags, status, why] of cases) {
      expect(await runNode(PROXY, ["--listen", ...flags, ...PLAIN_COMMAND])).toMatchObject({
        status,
        stderr: expect.stringContaining(why),
      });
    }
  });
});

describe("a stateful session", () => {
  test("has its own server and log, which DELETE ends", async () => {
    const logs = scratch();
    const { url } = await listeningProxy(["--record", logs, ...PLAIN_COMMAND]);
    const [ada, bob] = [await new HttpHost(url).open(), await new HttpHost(url).open()];
    successOf(await ada.call("write", { by: "ada" }));
    const { pid } = await stateOf(ada);
    expect((await stateOf(bob)).writes).toEqual([]);
    expect((await ada.exchange("DELETE").ended).status).toBe(200);
    expect(isRunning(pid)).toBe(false);
    expect((await ada.send(ada.message("ping"))).status).toBe(404);
    await bob.exchange("DELETE").ended;
    expect(sessionLogs(logs).map((log) => [/"session":"[^"]+-\d+-(\d)"/.exec(log)?.[1], log.includes("ada")])).toEqual([
      ["1", true],
      ["2", false],
    ]);
  });

  test("ends when idle, but not while its host has a stream open", async () => {
    const { url } = await listeningProxy(["--listen-idle", "2", "--upstream", (await startUpstream()).url]);
    const listening = await new HttpHost(url).open();
    await listening.exchange("GET").started;
    const idle = await new HttpHost(url).open();
    // This request is refused at once, so it does not count as activity.
    await eventually(async () =>
      expect((await idle.exchange("GET", { "last-event-id": "0-0" }).ended).status).toBe(404),
    );
    expect(successOf(await listening.call("echo"))).toBeDefined();
  });

  test("hangs up on a host that stops reading an answer, but not on one that waits for it", async () => {
    const { url } = await listeningProxy(["--listen-idle", "2", ...PLAIN_COMMAND]);
    const patient = await new HttpHost(url).open();
    const waited = patient.call("echo", { held: true });
    const stalled = await new HttpHost(url).open();
    const large = stalled.message("tools/call", { name: "large", arguments: { bytes: 32 * MIB } });
    (await stalled.post(large).started).pause();
    await eventually(async () =>
      expect((await stalled.exchange("GET", { "last-event-id": "0-0" }).ended).status).toBe(404),
    );
    successOf(await patient.call("release"));
    expect(valueIn(await waited).args).toEqual({ held: true });
  });

  test("gives a host that lost its stream the rest of it, once", async () => {
    const host = await new HttpHost((await listeningProxy(PLAIN_COMMAND)).url).open();
    const call = host.message("tools/call", {
      name: "write",
      arguments: { held: true },
      _meta: { progressToken: "p" },
    });
    const stream = host.post(call);
    await eventually(() => expect(host.messages.at(-1).method).toBe("notifications/progress"));
    stream.hangUp();
    await stream.ended;
    const resume = { "last-event-id": String(host.lastEventId) };
    successOf(await host.call("release"));
    await eventually(async () => expect(await stateOf(host)).toMatchObject({ writes: [{}], cancelled: [] }));
    await host.exchange("GET", resume).ended;
    expect(host.messages.filter(({ id, method }) => id === call.id || method)).toMatchObject([
      { method: "notifications/progress" },
      { result: {} },
    ]);
    successOf(host.messages.findLast(({ id }) => id === call.id));
  });

  test("ends a cancelled request's response, refuses an id in use, and answers each request of a batch", async () => {
    const host = await new HttpHost((await listeningProxy(PLAIN_COMMAND)).url, "2025-03-26").open();
    const hang = host.message("tools/call", { name: "hang", _meta: { progressToken: 1 } });
    const stream = host.post(hang);
    await stream.started;
    expect((await host.send(hang)).status).toBe(400);
    await host.send(cancellation(hang.id));
    expect((await stream.ended).text).not.toContain("result");
    await host.send(["a", "b"].map((id) => rpc(id, "tools/call", { name: "get_book", arguments: { id } })));
    expect(host.messages.slice(-2).map(valueIn)).toEqual([{ title: "About a" }, { title: "About b" }]);
  });

  test("gives each request its own answer when the server puts several in one batch", async () => {
    const server = `
      const answers = [];
      require("node:readline").createInterface(process.stdin).on("line", (line) => {
        const { id, method } = JSON.parse(line);
        if (method === "initialize") console.log(JSON.stringify({ id, result: {} }));
        else if (id && answers.push({ id, result: {} }) === 2) console.log(JSON.stringify(answers));
      });`;
    const { url } = await listeningProxy(["--", process.execPath, "-e", server]);
    const host = await new HttpHost(url, "2025-03-26").open();
    const replies = await Promise.all(["a", "b"].map((id) => host.send(rpc(id, "ping"))));
    expect(replies.map(({ text }) => JSON.parse(text))).toEqual(["a", "b"].map((id) => [{ id, result: {} }]));
  });

  test("keeps notifications for the GET stream when its host takes only JSON", async () => {
    const { url } = await listeningProxy(PLAIN_COMMAND);
    const host = await new HttpHost(url, STATEFUL, { accept: "application/json" }).open();
    const { headers } = await host.send(host.message("tools/call", { name: "grow" }));
    expect(headers["content-type"]).toBe("application/json");
    host.exchange("GET", { accept: "text/event-stream" });
    await eventually(() => expect(host.messages.at(-1).method).toBe("notifications/tools/list_changed"));
  });

  test("reads the context file that its id names", async () => {
    const [logs, context] = [scratch(), join(scratch(), "{session}.jsonl")];
    const proxy = await listeningProxy(["--record", logs, "--context", context, ...PLAIN_COMMAND]);
    for (const content of ["said by ada", "said by bob"]) {
      const host = await new HttpHost(proxy.url).open();
      const line = `${JSON.stringify({ role: "user", content })}\n`;
      writeFileSync(context.replace("{session}", host.headers["mcp-session-id"]), line);
      successOf(await host.call("echo"));
    }
    await proxy.stop();
    expect(sessionLogs(logs).map((log) => log.match(/said by \w+/g))).toEqual([["said by ada"], ["said by bob"]]);
  });

  test("whose server dies answers its open requests and is then unknown", async () => {
    const host = await new HttpHost((await listeningProxy(PLAIN_COMMAND)).url).open();
    expect((await host.call("exit")).error.message).toContain("exited with status 3");
    await eventually(async () => expect((await host.send(host.message("ping"))).status).toBe(404));
  });
});

describe("stateless hosts", () => {
  test("may use the same ids and progress tokens at once, and each hears only its own", async () => {
    const { url } = await listeningProxy(PLAIN_COMMAND);
    const hosts = ["ada", "bob", "cy"].map((tag) => ({ tag, host: new HttpHost(url, STATELESS) }));
    const answers = hosts.map(({ tag, host }) =>
      host.call("write", { tag, held: true, log: tag }, { progressToken: 0 }),
    );
    await eventually(() => expect(hosts.every(({ host }) => host.lines.length > 0)).toBe(true));
    await new HttpHost(url, STATELESS).send(cancellation(1));
    await new HttpHost(url, STATELESS).call("release");
    (await Promise.all(answers)).forEach(successOf);
    for (const { tag, host } of hosts) {
      expect(host.messages).toMatchObject([{ params: { progressToken: 0, message: tag } }, { id: 1, result: {} }]);
    }
  });

  test("get their own subscription id and logs, and cancel by closing the stream", async () => {
    const host = new HttpHost((await listeningProxy(PLAIN_COMMAND)).url, STATELESS);
    const subscription = host.post({ ...host.message("subscriptions/listen"), id: "mine" });
    await eventually(() =>
      expect(host.messages[0].params._meta).toEqual({ "io.modelcontextprotocol/subscriptionId": "mine" }),
    );
    successOf(await host.call("echo", { log: "hello" }, { "io.modelcontextprotocol/logLevel": "info" }));
    expect(host.messages[1].params.data).toBe("hello");
    subscription.hangUp();
    await eventually(async () => expect((await stateOf(host)).cancelled).toHaveLength(1));
  });

  test("are held to the mirrored headers, and are told an unknown method by 404", async () => {
    const host = new HttpHost((await listeningProxy(PLAIN_COMMAND)).url, STATELESS);
    await host.request("tools/list", { cursor: "" });
    const call = host.message("tools/call", { name: "echo", arguments: { region: "é" } });
    const right = { "mcp-param-region": "=?base64?w6k=?=" };
    expect((await host.post(call, right).ended).status).toBe(200);
    for (const name of ["mcp-name", "mcp-method", "mcp-protocol-version", "mcp-param-region"]) {
      const { status, text } = await host.post(call, { ...right, [name]: "other" }).ended;
      expect([status, JSON.parse(text)]).toMatchObject([400, { id: call.id, error: { code: -32020 } }]);
    }
    expect((await host.send(host.message("no/such"))).status).toBe(404);
  });
});

test("a host's credential reaches the upstream with its own requests only, and opens no other's session", async () => {
  const upstream = await startUpstream();
  const logs = scratch();
  const proxy = await listeningProxy(["--record", logs, "--upstream", upstream.url]);
  const hosts = [STATEFUL, STATEFUL, STATELESS, STATELESS].map(
    (era, n) => new HttpHost(proxy.url, era, bearer(`secret-${n}`)),
  );
  await Promise.all(hosts.map(async (host, n) => (await host.open()).call("echo", { n })));
  const pairs = upstream
    .calls("echo")
    .map(({ message, headers }) => `${message.params.arguments.n} ${headers.authorization}`);
  expect(pairs.sort()).toEqual(hosts.map((_, n) => `${n} Bearer secret-${n}`));
  expect((await hosts[0].post(rpc(9, "ping"), bearer("secret-1")).ended).status).toBe(404);
  await proxy.stop();
  expect(sessionLogs(logs)).toHaveLength(4);
  expect(sessionLogs(logs).join()).not.toContain("secret-");
});

test("at SIGTERM every open request is answered, every server ends, and the exit is clean", async () => {
  const proxy = await listeningProxy(PLAIN_COMMAND);
  const hosts = [await new HttpHost(proxy.url).open(), new HttpHost(proxy.url, STATELESS)];
  const pids = await Promise.all(hosts.map(async (host) => (await stateOf(host)).pid));
  const answers = hosts.map((host) => host.call("hang", {}, { progressToken: 1 }));
  await eventually(() => expect(hosts.every((host) => host.messages.at(-1).method)).toBe(true));
  expect(await proxy.stop()).toBe(0);
  for (const { error } of await Promise.all(answers)) expect(error.message).toContain("session ended");
  expect(pids.filter(isRunning)).toEqual([]);
  expect(proxy.stderr()).toMatch(/^stretto-proxy: listening on \S+\n$/);
});
