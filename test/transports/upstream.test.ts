import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { describe, expect, test } from "vitest";
import { successOf } from "../support/calls.ts";
import { text } from "./fixtures/plain-tools.mjs";
import { eventually, MIB, serve } from "./harness.ts";
import { cancellation, INITIALIZED, initialize, rpc, STATEFUL, STATELESS, StdioHost, valueIn } from "./hosts.ts";
import { answerText, sendJson, startEvents, startUpstream, throughUpstream } from "./upstream-server.ts";

describe("a session", () => {
  test("holds back what a host sends without waiting, and ends with DELETE once all is answered", async () => {
    const upstream = await startUpstream();
    const host = new StdioHost(["--upstream", upstream.url]);
    for (const message of [initialize(), INITIALIZED, host.message("tools/call", { name: "write" })])
      host.send(message);
    host.proxy.child.stdin.end("\nnot JSON\n");
    expect(await host.proxy.exited).toBe(0);
    expect(valueIn(host.messages[1])).toEqual({ writes: 1 });
    const sent = upstream.seen
      .filter(({ method }) => method !== "GET")
      .map(({ method, message }) => message?.method ?? method);
    expect(sent).toEqual(["initialize", "notifications/initialized", "tools/call", "DELETE"]);
    expect(host.proxy.stderr()).toBe("");
  });

  test("hears the server on the GET stream, and takes that up again where it broke", async () => {
    const notice = (n: number) => `id: e${n}\ndata: {"jsonrpc":"2.0","method":"notice/${n}"}\n\n`;
    const { host } = await throughUpstream(({ method, headers }, response) => {
      if (method !== "GET") return false;
      return headers["last-event-id"] === "e1"
        ? startEvents(response).write(notice(2))
        : startEvents(response).end(notice(1));
    });
    await eventually(() =>
      expect(host.messages.slice(1).map(({ method }) => method)).toEqual(["notice/1", "notice/2"]),
    );
  });

  test("passes a cancellation on, and closes the request's stream", async () => {
    const { host, upstream } = await throughUpstream();
    host.call("hang");
    await eventually(() => expect(upstream.calls("hang")).toHaveLength(1));
    host.send(cancellation(1));
    await eventually(async () => expect(valueIn(await host.call("state")).cancelled).toEqual([1]));
    await eventually(() => expect(upstream.calls("hang")[0].closed).toBe(true));
    expect(host.messages.filter(({ id }) => id === 1)).toEqual([]);
  });

  test("never posts a call that is cancelled before it has gone out", async () => {
    const { host, upstream } = await throughUpstream();
    const messages = [rpc("w", "tools/call", { name: "write" }), cancellation("w")];
    host.proxy.child.stdin.write(messages.map((message) => `${JSON.stringify(message)}\n`).join(""));
    expect(valueIn(await host.call("write"))).toEqual({ writes: 1 });
    expect(upstream.calls("write")).toHaveLength(1);
    expect(host.proxy.stderr()).toBe("");
  });

  test("carries a batch", async () => {
    const { host } = await throughUpstream(undefined, "2025-03-26");
    const answers = Promise.all([host.answerTo("a"), host.answerTo("b")]);
    host.send(["a", "b"].map((id) => rpc(id, "tools/call", { name: "get_book", arguments: { id } })));
    expect((await answers).map(valueIn)).toEqual([{ title: "About a" }, { title: "About b" }]);
  });
});

describe("an answer", () => {
  test("in indented JSON with a byte order mark reaches stdio as one line", async () => {
    const body = '\ufeff{\r\n "jsonrpc": "2.0",\r\n "id": 1,\n "result": {"n": 1.0}\n}\n';
    const { host } = await throughUpstream(({ tool }, response) => tool && sendJson(response, body));
    await host.call("echo");
    expect(host.lines[1]).toMatch(/^\{ +"jsonrpc": "2.0", +"id": 1, +"result": \{"n": 1.0\} \}$/);
  });

  test("is fetched by GET after a hang-up, as often as it takes, and comes once", async () => {
    const { host, upstream } = await throughUpstream(({ tool, headers }, response) => {
      const position = Number(tool ? 0 : headers["last-event-id"]);
      if (position < 7) return startEvents(response).end(`id: ${position + 1}\nretry: 1\ndata: \n\n`);
      return position === 7 && startEvents(response).write(`data: ${answerText(1, "late")}\n\n`.repeat(2));
    });
    expect(valueIn(await host.call("write"))).toBe("late");
    await eventually(() => expect(upstream.seen.at(-1)?.closed).toBe(true));
    expect(host.messages.filter(({ id }) => id === 1)).toHaveLength(1);
    expect(upstream.calls("write")).toHaveLength(1);
  });

  const FAILURES: [string, (response: any) => unknown, RegExp][] = [
    ["a reset", (response) => response.destroy(), /connection closed before it answered/],
    [
      "a stream cut short",
      (response) => startEvents(response).write("data: {", () => response.destroy()),
      /closed early/,
    ],
    ["an empty stream", (response) => startEvents(response).end(), /ended without an answer/],
    ["202", (response) => response.writeHead(202).end(), /ended without an answer/],
    [
      "a web page",
      (response) => response.writeHead(200, { "content-type": "text/html" }).end("<p>"),
      /without an answer/,
    ],
    ["another request's id", (response) => sendJson(response, answerText("1", 0)), /without an answer/],
    [
      "an error with no id",
      (response) => sendJson(response, { id: null, error: { message: "Eh?" } }, 400),
      /HTTP 400.*Eh\?/,
    ],
    ["503", (response) => response.writeHead(503).end("Back at noon"), /HTTP 503.*Back at noon/],
    ["303", (response) => response.writeHead(303, { location: "/mcp" }).end(), /HTTP 303/],
    [
      "a stream that cannot be resumed",
      (response) => startEvents(response).end("id: gone\ndata:\n\n"),
      /resumed.*HTTP 410/,
    ],
    ["too large a body", (response) => sendJson(response, " ".repeat(64 * MIB + 1)), /limit of 64 MiB/],
    ["too large an event", (response) => startEvents(response).end(`data: ${"x".repeat(64 * MIB)}`), /limit of 64 MiB/],
  ];

  test("that fails in any way is an error that names the cause, and the call is never sent again", async () => {
    const { host, upstream } = await throughUpstream(({ tool, message, headers }, response) => {
      if (headers["last-event-id"]) return response.writeHead(410).end();
      return tool === "write" && (FAILURES[message.params.arguments.kind][1](response) ?? true);
    });
    for (const [kind, [name, , cause]] of FAILURES.entries()) {
      expect((await host.call("write", { kind })).error?.message, name).toMatch(cause);
    }
    expect(upstream.calls("write")).toHaveLength(FAILURES.length);
    expect(valueIn(await host.call("get_book", { id: "x" }))).toEqual({ title: "About x" });
  });

  test("to a request over the size limit is an error, and the next one works", async () => {
    const { host, upstream } = await throughUpstream();
    expect((await host.call("write", { text: "x".repeat(64 * MIB) })).error.message).toContain("limit of 64 MiB");
    expect(valueIn(await host.call("write"))).toEqual({ writes: 1 });
    expect(upstream.calls("write")).toHaveLength(1);
  });
});

describe("in the stateless revision", () => {
  const marked = (name: string, type: string, header: string) => ({
    name,
    inputSchema: { type: "object", properties: { region: { type, "x-mcp-header": header } } },
  });

  test("a cancellation closes the stream and is not posted", async () => {
    const { host, upstream } = await throughUpstream(undefined, STATELESS);
    host.call("hang");
    await eventually(() => expect(upstream.calls("hang")).toHaveLength(1));
    host.send(cancellation(1));
    await eventually(() => expect(upstream.calls("hang")[0].closed).toBe(true));
    expect(valueIn(await host.call("state")).cancelled).toEqual([]);
  });

  test("an answer that is sent twice does not reach the next request with that id", async () => {
    const streams: any[] = [];
    const { host } = await throughUpstream(
      ({ tool }, response) => tool && streams.push(startEvents(response)),
      STATELESS,
    );
    const call = host.message("tools/call", { name: "echo" });
    for (const [n, word] of ["first", "second"].entries()) {
      const answer = host.ask(call);
      await eventually(() => expect(streams).toHaveLength(n + 1));
      if (n > 0) await new Promise((written) => streams[0].write(`data: ${answerText(call.id, "first")}\n\n`, written));
      streams[n].write(`data: ${answerText(call.id, word)}\n\n`);
      expect(valueIn(await answer)).toBe(word);
    }
  });

  test("a tool list that could not be had is asked for again, so that the next call has its headers", async () => {
    let isDown = true;
    const { host, upstream } = await throughUpstream(
      (_, response) => isDown && response.writeHead(503).end(),
      STATELESS,
    );
    expect(await host.call("echo", { region: "eu" })).toHaveProperty("error");
    isDown = false;
    await host.call("echo", { region: "eu" });
    expect(upstream.calls("echo").map(({ headers }) => headers["mcp-param-region"])).toEqual([undefined, "eu"]);
  });

  test("a tool with invalid header marks is left out, and a changed mark is picked up after a mismatch", async () => {
    let header = "Old";
    const { host, upstream } = await throughUpstream(({ message, tool, headers }, response) => {
      const { id } = message;
      const tools = [marked("bad", "number", "N"), marked("echo", "string", header)];
      if (!tool) return sendJson(response, { id, result: { tools } });
      return !headers[`mcp-param-${header.toLowerCase()}`] && sendJson(response, { id, error: { code: -32020 } }, 400);
    }, STATELESS);
    expect((await host.request("tools/list")).result.tools).toEqual([marked("echo", "string", "Old")]);
    header = "New";
    expect((await host.call("echo", { region: "eu" })).error.code).toBe(-32020);
    expect(successOf(await host.call("echo", { region: "eu" }))).toBeDefined();
    expect(upstream.calls("echo").map(({ headers }) => headers["mcp-param-new"])).toEqual([undefined, "eu"]);
  });

  test("a host that begins with initialize gets the server's refusal, and stderr says what to do", async () => {
    const error = { code: -32022, message: "Unsupported", data: { supported: [STATELESS] } };
    const upstream = await startUpstream((_, response) => sendJson(response, { jsonrpc: "2.0", id: 0, error }, 400));
    const host = new StdioHost(["--upstream", upstream.url]);
    expect((await host.ask(initialize())).error).toEqual(error);
    await eventually(() => expect(host.proxy.stderr()).toContain("MCP_PROTOCOL_NEGOTIATION=auto"));
    expect(upstream.seen).toHaveLength(1);
  });

  test("an older server's refusal of the probe is an ordinary error under the host's id", async () => {
    const refusal = { jsonrpc: "2.0", id: null, error: { code: -32000, message: "No session" } };
    const { host } = await throughUpstream((_, response) => sendJson(response, refusal, 400), STATELESS);
    expect(await host.request("server/discover")).toMatchObject({ id: 1, error: { code: -32603 } });
  });
});

describe("a server of the HTTP+SSE transport", () => {
  test("is found after a refused POST, and is connected to again when its stream ends", async () => {
    let transport: SSEServerTransport;
    const url = await serve(async (request, response) => {
      if (request.url?.startsWith("/messages")) return transport.handlePostMessage(request, response);
      if (request.method !== "GET") return response.writeHead(405).end();
      const server = new McpServer({ name: "old", version: "1" });
      server.registerTool("which", {}, () => text(transport.sessionId));
      server.registerTool("drop", {}, () => new Promise(() => response.destroy()));
      transport = new SSEServerTransport("/messages", response);
      await server.connect(transport);
    });
    const host = await new StdioHost(["--upstream", url], "2024-11-05").open();
    const first = valueIn(await host.call("which"));
    expect((await host.call("drop")).error.message).toContain("closed");
    expect(valueIn(await host.call("which"))).toMatch(new RegExp(`^(?!${first})[\\da-f-]{36}$`));
  });

  test("may not name an endpoint at another origin", async () => {
    const other = await startUpstream();
    const url = await serve(({ method }, response) =>
      method === "GET"
        ? startEvents(response).write(`event: endpoint\ndata: ${other.url}\n\n`)
        : response.writeHead(404).end(),
    );
    await expect(new StdioHost(["--upstream", url], STATEFUL).open()).rejects.toThrow("another origin");
    expect(other.seen).toEqual([]);
  });
});
