// What a host's own HTTP client does, and so what a wrapped server may count on.
import type { ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { plainServer } from "./fixtures/plain-tools.mjs";
import { listeningProxy, serve } from "./harness.ts";
import { HttpHost, STATEFUL, STATELESS, StdioHost, valueIn } from "./hosts.ts";
import { answerText, sendJson, startEvents, startUpstream, throughUpstream } from "./upstream-server.ts";

describe("cookies", () => {
  /** Sets the cookies that a call names, and answers with those that it was sent. */
  const cookieServer = () =>
    startUpstream(({ tool, message, headers }, response) => {
      if (!tool) return false;
      response.setHeader("set-cookie", message.params.arguments.set ?? []);
      return sendJson(response, answerText(message.id, headers.cookie ?? ""));
    });

  test.each([STATEFUL, STATELESS])("go back until they are replaced or expire, in %s", async (revision) => {
    const flags = ["--upstream", (await cookieServer()).url, "--upstream-header", "Cookie=OWN"];
    const host = await new StdioHost(flags, revision, { env: { OWN: "own=1; node=old" } }).open();
    const sent = async (...set: string[]) => valueIn(await host.call("echo", { set }));
    expect(await sent("node=a", "brief=1", "path=1; Path=/other", "site=1; Domain=example.org")).toBe(
      "own=1; node=old",
    );
    expect(await sent("node=b", "brief=; Max-Age=0")).toBe("own=1; node=a; brief=1");
    expect(await sent()).toBe("own=1; node=b");
  });

  test.each([STATEFUL, STATELESS])("of one host never go with another's calls, in %s", async (revision) => {
    const { url } = await listeningProxy(["--upstream", (await cookieServer()).url]);
    const [ann, bob] = await Promise.all([0, 1].map(() => new HttpHost(url, revision).open()));
    await ann.call("echo", { set: ["user=ann"] });
    expect(valueIn(await bob.call("echo"))).toBe("");
    expect(valueIn(await ann.call("echo"))).toBe(revision === STATEFUL ? "user=ann" : "");
  });

  test("that a gateway sets on a redirect go with the next hop, beside headers of over 16 KiB", async () => {
    const { host } = await throughUpstream(({ headers }, response) => {
      const challenge = { location: "/mcp", "set-cookie": "seen=1", "x-policy": "x".repeat(40_000) };
      return !headers.cookie && response.writeHead(307, challenge).end();
    });
    expect(valueIn(await host.call("write"))).toEqual({ writes: 1 });
  });
});

test("a 303 is followed with a GET, so the call is not made twice", async () => {
  const { upstream, host } = await throughUpstream(({ tool, message, url }, response) => {
    if (tool) return response.writeHead(303, { location: `/result/${message.id}` }).end();
    return url.startsWith("/result/") && sendJson(response, answerText(Number(url.slice(8)), "late"));
  });
  expect(valueIn(await host.call("write"))).toBe("late");
  expect(upstream.calls("write")).toHaveLength(1);
  expect(upstream.seen.at(-1)).toMatchObject({ method: "GET", body: "" });
});

describe("an HTTP+SSE server", () => {
  /** `onPost` answers a POST to the stream's own URL. Without it, that opens a stream as a GET does. */
  async function sseServer(onPost?: (response: ServerResponse) => unknown) {
    const streams: ServerResponse[] = [];
    const handle = plainServer();
    const url = await serve(async (request, response) => {
      const body = String(await buffer(request));
      const stream = streams[Number(request.url?.split("=")[1])];
      if (stream) {
        response.writeHead(202).end();
        return handle(JSON.parse(body), (json: string) => stream.write(`data: ${json}\n\n`));
      }
      if (request.method === "POST" && onPost) return onPost(response);
      return startEvents(response).write(`id: 1\nevent: endpoint\ndata: /messages?s=${streams.push(response) - 1}\n\n`);
    });
    return url;
  }

  test.each([
    ["its event stream", undefined],
    ["a web page", (response: ServerResponse) => response.writeHead(200, { "content-type": "text/html" }).end("<p>")],
    ...[202, 403, 415, 500].map((status) => [status, (response: ServerResponse) => response.writeHead(status).end()]),
  ] as const)("is found when it answers a POST with %s", async (_, onPost) => {
    const host = await new StdioHost(["--upstream", await sseServer(onPost)]).open();
    expect(valueIn(await host.call("write"))).toEqual({ writes: 1 });
  });

  test("that never answers a POST is reached with --upstream-sse", async () => {
    const host = await new StdioHost(["--upstream", await sseServer(() => {}), "--upstream-sse"]).open();
    expect(valueIn(await host.call("write"))).toEqual({ writes: 1 });
  });

  test("that refuses the GET gives its status under --upstream-sse", async () => {
    const url = await serve((_, response) => response.writeHead(401, { "www-authenticate": "Bearer" }).end());
    await expect(new StdioHost(["--upstream", url, "--upstream-sse"]).open()).rejects.toThrow(/HTTP 401.*Bearer/);
  });
});
