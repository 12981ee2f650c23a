import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request as httpRequest } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { PROXY, runNode, scratch } from "../support/programs.ts";
import { selfSigned } from "./certificate.ts";
import { bind, eventually, sessionLogs } from "./harness.ts";
import { STATEFUL, StdioHost, valueIn } from "./hosts.ts";
import { answerText, plainUpstream, sendJson, startUpstream } from "./upstream-server.ts";

const SECRET = "sesame-0123456789";
const WITH_SECRET = ["--upstream-header", "X-Api-Key=KEY", "--upstream-bearer", "KEY"];
const hostOf = (url: string, env = {}, flags: string[] = []) =>
  new StdioHost(["--upstream", url, ...flags], STATEFUL, { env: { KEY: SECRET, ...env } });

describe("credentials", () => {
  test("go with every request, and into no log or message even when the server quotes them", async () => {
    const upstream = await startUpstream(
      ({ tool, message, headers }, response) =>
        tool &&
        sendJson(response, { id: message.id, error: { code: 1, message: `Bad: ${headers.authorization}` } }, 403),
    );
    const logs = scratch();
    const host = await hostOf(upstream.url, {}, [...WITH_SECRET, "--record", logs]).open();
    expect((await host.call("echo")).error.message).toContain("HTTP 403 Forbidden: Bad: Bearer <redacted>");
    await host.proxy.stop();
    const methods = () => new Set(upstream.seen.map(({ method }) => method));
    await eventually(() => expect(methods()).toEqual(new Set(["POST", "GET", "DELETE"])));
    for (const { headers } of upstream.seen)
      expect(headers).toMatchObject({ "x-api-key": SECRET, authorization: `Bearer ${SECRET}` });
    expect([sessionLogs(logs), host.lines, host.proxy.stderr()].join()).not.toContain(SECRET);
  });

  test("follow a redirect within the origin, and none to another", async () => {
    const other = await startUpstream();
    const upstream = await startUpstream(({ url, tool }, response) => {
      const location = url === "/mcp" ? "/mcp/" : tool === "write" && other.url;
      return location && response.writeHead(307, { location }).end();
    });
    const host = await hostOf(upstream.url, {}, WITH_SECRET).open();
    expect(valueIn(await host.call("get_book", { id: "x" }))).toEqual({ title: "About x" });
    expect(upstream.calls("get_book")[1]).toMatchObject({ url: "/mcp/", headers: { "x-api-key": SECRET } });
    expect((await host.call("write")).error.message).toContain(`another origin, ${new URL(other.url).origin}`);
    expect(other.seen).toEqual([]);
  });

  test.each([
    [["--upstream-header", "Authorization=UNSET"], "the variable UNSET is not set"],
    [["--upstream-header", `Authorization=Bearer ${SECRET}`], "NAME=ENV_VAR"],
    [["--upstream-bearer", SECRET], "is not set"],
    [["--upstream-bearer", "TWO_LINES"], "line break"],
  ])("%j is bad usage, and is not quoted", async (flags, advice) => {
    const { url } = await startUpstream();
    const { status, stderr } = await runNode(PROXY, ["--upstream", url, ...flags], {
      env: { TWO_LINES: `${SECRET}\nb` },
    });
    expect([status, stderr]).toEqual([2, expect.stringContaining(advice)]);
    expect(stderr).not.toContain(SECRET);
  });
});

test("a server that is down gives an error, and is reached once it is up", async () => {
  const server = createServer(plainUpstream().listener);
  const port = await bind(server);
  await once(server.close(), "close");
  const host = hostOf(`http://127.0.0.1:${port}/mcp`);
  await expect(host.open()).rejects.toThrow("connection refused");
  await once(server.listen(port, "127.0.0.1"), "listening");
  await host.open();
});

test("a compressed answer is read, as JSON or as events, and a damaged one is an error", async () => {
  const compressors = { gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync };
  const upstream = await startUpstream(({ tool, message }, response) => {
    if (!tool) return false;
    const { encoding, type, cut } = message.params.arguments;
    const answer = answerText(message.id, encoding);
    const body = compressors[encoding](type === "application/json" ? answer : `data: ${answer}\n\n`);
    return response.writeHead(200, { "content-type": type, "content-encoding": encoding }).end(body.subarray(cut));
  });
  const host = await hostOf(upstream.url).open();
  for (const type of ["application/json", "text/event-stream"]) {
    expect((await host.call("echo", { encoding: "gzip", type, cut: 5 })).error.message).toContain("closed");
    for (const encoding of Object.keys(compressors)) {
      expect(valueIn(await host.call("echo", { encoding, type }))).toBe(encoding);
    }
  }
});

async function secureUpstream() {
  const identity = selfSigned();
  const authority = join(scratch(), "authority.pem");
  writeFileSync(authority, identity.cert);
  return {
    authority,
    url: `https://127.0.0.1:${await bind(createSecureServer(identity, plainUpstream().listener))}/mcp`,
  };
}

test("a certificate is trusted only when one of the usual variables names its authority", async () => {
  const { url, authority } = await secureUpstream();
  await expect(hostOf(url).open()).rejects.toThrow(/self.signed certificate.*NODE_EXTRA_CA_CERTS/);
  const variables = [
    { NODE_EXTRA_CA_CERTS: authority },
    { NODE_EXTRA_CA_CERTS: authority, SSL_CERT_FILE: join(scratch(), "stale.pem") },
    { SSL_CERT_FILE: authority },
    { SSL_CERT_DIR: dirname(authority) },
  ];
  for (const env of variables) await hostOf(url, env).open();
});

describe("an HTTP proxy", () => {
  /** Forwards to the one server that the test has started. */
  async function forwardProxy(target: string) {
    const { hostname, port } = new URL(target);
    const seen: { url?: string; headers: object }[] = [];
    const server = createServer((request, response) => {
      const { method, url, headers } = request;
      seen.push({ url, headers });
      const onward = httpRequest(target, { method, headers }, (answer) => {
        // The proxy may have gone by now, and on Node 24 a pipeline into a closed stream throws.
        if (response.destroyed) return void answer.destroy();
        response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
        pipeline(answer, response, () => {});
      });
      request.pipe(onward.on("error", () => response.destroy()));
    });
    server.on("connect", ({ url, headers }, socket) => {
      seen.push({ url, headers });
      if (!headers["proxy-authorization"]) return socket.end("HTTP/1.1 407 Who?\r\n\r\n");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      return pipeline(socket, connect(Number(port), hostname), socket, () => {});
    });
    return { seen, address: `127.0.0.1:${await bind(server)}` };
  }

  test("carries plain requests, unless NO_PROXY names the server", async () => {
    const { url } = await startUpstream();
    const { seen, address } = await forwardProxy(url);
    await hostOf(url, { HTTP_PROXY: `http://${address}`, NO_PROXY: "localhost, 127.0.0.1" }).open();
    expect(seen).toEqual([]);
    await hostOf(url, { http_proxy: address }).open();
    expect(seen[0].url).toBe(url);
  });

  test("tunnels TLS, and sees its own password but not the server's credentials", async () => {
    const { url, authority } = await secureUpstream();
    const { seen, address } = await forwardProxy(url);
    const env = { SSL_CERT_FILE: authority, HTTPS_PROXY: `http://ada:p%40ss@${address}` };
    const host = await hostOf(url, env, WITH_SECRET).open();
    expect(valueIn(await host.call("write"))).toEqual({ writes: 1 });
    expect(seen[0]).toMatchObject({
      url: new URL(url).host,
      headers: { "proxy-authorization": `Basic ${btoa("ada:p@ss")}` },
    });
    expect(JSON.stringify(seen)).not.toContain(SECRET);
    await expect(hostOf(url, { ...env, HTTPS_PROXY: address }).open()).rejects.toThrow("HTTP 407");
    await expect(hostOf(url, { HTTPS_PROXY: env.HTTPS_PROXY }).open()).rejects.toThrow("certificate");
  });
});
