// Faults that users reported in other MCP proxies. Each test covers the kind of fault, not the one input.
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Frame } from "../../src/mcp/frame.ts";
import { upstreamOpener } from "../../src/mcp/http/upstream.ts";
import { successOf } from "../support/calls.ts";
import { anyFence, fenced } from "../support/fences.ts";
import { scratch } from "../support/programs.ts";
import { eventually, fixture, isRunning, listeningProxy, PLAIN_COMMAND } from "./harness.ts";
import { ERAS, HttpHost, initialize, STATEFUL, STATELESS, StdioHost, valueIn } from "./hosts.ts";
import { servingFlags } from "./library-flow.ts";
import { connect, PAIRINGS, PAIRINGS_IN_BOTH_ERAS } from "./pairings.ts";
import { answerText, sendJson, startEvents, startUpstream, throughUpstream } from "./upstream-server.ts";

const ON = "$host to $server in $revision";

test("supergateway#108: no child is left over from stateless, refused or abandoned requests", async () => {
  const PID_FILE = join(scratch(), "pids");
  const { url } = await listeningProxy(PLAIN_COMMAND, { env: { PID_FILE } });
  const children = () => readFileSync(PID_FILE, "utf8").trim().split("\n").map(Number);
  await Promise.all(Array.from({ length: 20 }, () => new HttpHost(url, STATELESS).call("echo").then(successOf)));
  await Promise.all(Array.from({ length: 20 }, () => new HttpHost(url).call("echo")));
  expect(children()).toHaveLength(1);

  expect((await new HttpHost(url).ask({ ...initialize(), params: { refuse: true } })).error).toBeDefined();
  const abandoned = new HttpHost(url).post({ ...initialize(), params: { ignore: true } });
  await eventually(() => expect(children()).toHaveLength(3));
  abandoned.hangUp();
  await eventually(() => expect(children().map(isRunning)).toEqual([true, false, false]));
});

test.skipIf(process.platform === "win32")(
  "supergateway#177: a server that cannot start costs only its own session",
  async () => {
    const script = join(scratch(), "server");
    writeFileSync(script, `#!/bin/sh\nexec "${process.execPath}" "${fixture("plain-stdio.mjs")}"\n`, { mode: 0o700 });
    const { url } = await listeningProxy(["--", script]);
    const first = await new HttpHost(url).open();
    chmodSync(script, 0o600);
    await expect(new HttpHost(url).open()).rejects.toThrow("cannot start the server");
    expect((await new HttpHost(url, STATELESS).call("echo")).error.message).toContain("cannot start the server");
    chmodSync(script, 0o700);
    expect(successOf(await first.call("echo"))).toBeDefined();
    await new HttpHost(url).open();
    await eventually(async () => expect(successOf(await new HttpHost(url, STATELESS).call("echo"))).toBeDefined());
  },
);

test.each(ERAS)("supergateway#151: a host that hangs up at any stage of a reply harms nothing, in %s", async (era) => {
  const proxy = await listeningProxy(PLAIN_COMMAND);
  const host = await new HttpHost(proxy.url, era).open();
  const call = (name: string, args: object, _meta?: object) =>
    host.post(host.message("tools/call", { name, arguments: args, _meta }));
  const midBody = host.exchange("POST", { "content-length": "1000" }, "{");
  const beforeHeaders = call("echo", { held: true });
  const midStream = call("echo", { held: true }, { progressToken: 1 });
  const midAnswer = call("large", { bytes: 8_000_000 });
  await Promise.all([midStream.started, midAnswer.started]);
  for (const { hangUp } of [midBody, beforeHeaders, midStream, midAnswer]) hangUp();
  successOf(await host.call("release"));
  expect(valueIn(await host.call("write"))).toEqual({ writes: 1 });
  expect(proxy.stderr()).toMatch(/^stretto-proxy: listening on \S+\n$/);
});

test.each(["end of input", "SIGTERM"])(
  "mcp-remote#65: the proxy goes at %s, whatever streams are open",
  async (how) => {
    const { host, upstream } = await throughUpstream();
    host.call("hang");
    await eventually(() => expect(upstream.calls("hang")).toHaveLength(1));
    await eventually(() => expect(upstream.seen.map(({ method }) => method)).toContain("GET"));
    if (how === "SIGTERM") host.proxy.child.kill();
    else host.proxy.child.stdin.end();
    expect(await host.proxy.exited).toBe(0);
    await eventually(() => expect(upstream.sessions.size).toBe(0));
    expect(host.proxy.stderr()).toBe("");
  },
);

test("mcp-proxy#108: with a valid token, an unknown session is 404 for every method", async () => {
  const file = join(scratch(), "token");
  writeFileSync(file, "valid");
  const { url } = await listeningProxy(["--listen-token-file", file, ...PLAIN_COMMAND]);
  const host = new HttpHost(url, STATEFUL, { authorization: "Bearer valid", "mcp-session-id": "gone" });
  const responses = [host.send(host.message("ping")), host.exchange("GET").ended, host.exchange("DELETE").ended];
  expect((await Promise.all(responses)).map(({ status }) => status)).toEqual([404, 404, 404]);
});

test.each(PAIRINGS_IN_BOTH_ERAS)(`sparfenyuk/mcp-proxy#189: _meta and progress get through, ${ON}`, async (pairing) => {
  const host = await connect(pairing);
  for (const progressToken of [0, "", "0"]) {
    const answer = await host.call("echo", {}, { progressToken, "vendor/key": [null] });
    expect(valueIn(answer)._meta["vendor/key"]).toEqual([null]);
    expect(host.messages.at(-2)).toMatchObject({ method: "notifications/progress", params: { progressToken } });
  }
});

test.each(PAIRINGS_IN_BOTH_ERAS)(
  `codebase-memory-mcp#1247: cursors get through, an empty one too, ${ON}`,
  async (pairing) => {
    const host = await connect(pairing);
    const { result } = await host.request("tools/list");
    expect(result).toMatchObject({ tools: [{ name: "find_shelf" }], nextCursor: "" });
    const last = await host.request("tools/list", { cursor: result.nextCursor });
    expect(last.result).toEqual({
      tools: ["get_book", "echo", "write"].map((name) => expect.objectContaining({ name })),
    });
  },
);

test.each([404, 400])(
  "mcp-gateway#505: a write to an expired session (%i) is an error, and the next has a new one",
  async (status) => {
    const expired = new Set<unknown>();
    const { host, upstream } = await throughUpstream(
      ({ headers }, response) =>
        expired.has(headers["mcp-session-id"]) && response.writeHead(status).end("No valid session"),
    );
    successOf(await host.call("echo"));
    for (const writes of [1, 2]) {
      for (const session of upstream.sessions) expired.add(session);
      expect((await host.call("write")).error.message).toContain("session has expired");
      expect(valueIn(await host.call("write"))).toEqual({ writes });
    }
    expect(upstream.calls("write")).toHaveLength(4);
    expect(host.messages.map(({ id }) => id)).toEqual([0, 1, 2, 3, 4, 5]);
  },
);

test.each(PAIRINGS)(
  "desktop-linux#302: a changed tool list is announced and listed, $host to $server",
  async (pairing) => {
    const host = await connect({ ...pairing, revision: STATEFUL });
    if (host instanceof HttpHost) await host.exchange("GET").started;
    const names = async () =>
      (await host.request("tools/list", { cursor: "" })).result.tools.map(({ name }: any) => name);
    expect(await names()).not.toContain("grown");
    successOf(await host.call("grow"));
    await eventually(() => expect(host.lines.filter((line) => line.includes("tools/list_changed"))).toHaveLength(1));
    expect(await names()).toContain("grown");
  },
);

test("inspector#679: every request after initialize names the version that the server chose, lookups too", async () => {
  const upstream = await startUpstream(({ message }) => {
    if (message?.method === "initialize") message.params.protocolVersion = "2025-06-18";
  });
  const host = await new StdioHost([...(await servingFlags()), "--upstream", upstream.url]).open();
  successOf(await host.call("find_shelf", { reader: "ada" }));
  await host.proxy.stop();
  expect(upstream.calls("get_book")).toHaveLength(2);
  const [opening, ...later] = upstream.seen.map(
    ({ headers }) => `${headers["mcp-protocol-version"]} ${headers["mcp-session-id"]}`,
  );
  expect([opening, ...new Set(later)]).toEqual(["undefined undefined", "2025-06-18 session-1"]);
});

test.each([401, 403])("inspector#391: an upstream's %i and its challenge reach the host", async (status) => {
  const challenge = 'Bearer error="invalid_token"';
  const { url } = await startUpstream((_, response) =>
    response.writeHead(status, { "www-authenticate": challenge }).end(),
  );
  const { error } = await new StdioHost(["--upstream", url]).ask(initialize());
  expect(error.message).toMatch(new RegExp(`HTTP ${status}.*${challenge}.*--upstream-header`));
  const proxy = await listeningProxy(["--upstream", url]);
  const stateless = new HttpHost(proxy.url, STATELESS);
  for (const response of [
    new HttpHost(proxy.url).send(initialize()),
    stateless.send(stateless.message("server/discover")),
  ]) {
    expect(await response).toMatchObject({ status, headers: { "www-authenticate": challenge } });
  }
});

test("typescript-sdk#1184: events that hold no message are passed over", async () => {
  const noise = "id: 1\ndata: \n\n: comment\n\nevent: ping\ndata: {}\n\ndata\n\nretry: soon\n\ndata: not JSON\r\n\r\n";
  const answer = answerText(1, "é").replace(",", ",\r\ndata: ");
  const { host } = await throughUpstream(
    ({ tool }, response) => tool && startEvents(response).end(`${noise}data: ${answer}\n\n`),
  );
  expect(valueIn(await host.call("echo"))).toBe("é");
  expect(host.lines).toHaveLength(2);
});

test.each(PAIRINGS_IN_BOTH_ERAS)(
  `claude-code#78762: a 64-bit id keeps its digits, into a lookup too, ${ON}`,
  async (pairing) => {
    const host = await connect(pairing, await servingFlags());
    const raw = JSON.stringify({ content: [{ type: "text", text: '{"books":[9007199254740993]}' }] });
    const { result } = await host.call("find_shelf", { reader: "ada", raw });
    expect(anyFence(result.content[1].text)).toContain(
      `get_book {"id":9007199254740993}:\n${fenced('{"title":"About 9007199254740993"}')}`,
    );
  },
);

test.each(PAIRINGS_IN_BOTH_ERAS)(`gridctl#849: a result arrives byte for byte, ${ON}`, async (pairing) => {
  const host = await connect(pairing);
  const raw = '{"z": 1.0,"content":[],"structuredContent":{"n":-0,"big":1E400,"s":"\\u00e9\\/é"},"unknown":{"id":7}}';
  successOf(await host.call("echo", { raw }));
  expect(host.lines.at(-1)).toBe(`{"jsonrpc":"2.0","id":1,"result":${raw}}`);
});

test.each(["its headers", "its first event"])(
  "claude-agent-sdk#118: a server may be silent for an hour before %s",
  async (stage) => {
    let answer: (() => void) | undefined;
    const { url } = await startUpstream(({ tool }, response) => {
      if (tool && stage === "its first event") startEvents(response).flushHeaders();
      answer = tool
        ? () =>
            response.headersSent
              ? response.end(`data: ${answerText(1, "late")}\n\n`)
              : sendJson(response, answerText(1, "late"))
        : answer;
      return tool;
    });
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval"] });
    onTestFinished(() => void vi.useRealTimers());
    const frames: Frame[] = [];
    const server = upstreamOpener(new URL(url), [])();
    server.start({ frame: (frame) => frames.push(frame), piece: expect.fail, drain() {}, end() {} });
    server.send(
      new Frame(JSON.stringify(new HttpHost(url, STATELESS).message("tools/call", { name: "echo" })), { headers: {} }),
    );
    await eventually(() => expect(answer).toBeDefined());
    await vi.advanceTimersByTimeAsync(3_600_000);
    answer?.();
    await eventually(() => expect(frames.map(({ bytes }) => String(bytes))).toEqual([answerText(1, "late")]));
    await server.close();
  },
);
