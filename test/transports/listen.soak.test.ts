import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { connect } from "node:net";
import { describe, expect, test } from "vitest";
import { successOf } from "../support/calls.ts";
import { scratch } from "../support/programs.ts";
import { eventually, fixture, listeningProxy, MIB, PLAIN_COMMAND, type RunningProxy, sessionLogs } from "./harness.ts";
import { ERAS, HttpHost, initialize, STATEFUL, STATELESS, valueIn } from "./hosts.ts";
import { servingFlags } from "./library-flow.ts";
import { startUpstream } from "./upstream-server.ts";

const SESSIONS = 200;
const CAPPED = { nodeFlags: ["--max-old-space-size=64", "--expose-gc", "--import", fixture("memory-probe.mjs")] };

async function memoryOf(proxy: RunningProxy): Promise<{ live: number; peak: number }> {
  const from = proxy.stderr().length;
  proxy.child.kill("SIGUSR2");
  const [, live, peak] = await eventually(
    () => /memory (\d+) (\d+)\n/.exec(proxy.stderr().slice(from)) ?? expect.fail(),
  );
  return { live: Number(live), peak: Number(peak) };
}

const readersIn = (text: string) => [...new Set(text.match(/visitor\d+/g))];

test.each([
  ["sessions, each with its own child", STATEFUL],
  ["stateless hosts that name no conversation", STATELESS],
])(`${SESSIONS} %s get only their own data`, async (_, revision) => {
  const logs = scratch();
  const proxy = await listeningProxy([...(await servingFlags()), "--record", logs, ...PLAIN_COMMAND]);
  const hosts = await Promise.all(Array.from({ length: SESSIONS }, () => new HttpHost(proxy.url, revision).open()));
  const answers = await Promise.all(hosts.map((host, n) => host.call("find_shelf", { reader: `visitor${n}` })));
  for (const [n, host] of hosts.entries()) {
    expect(readersIn(host.lines.join())).toEqual([`visitor${n}`]);
    expect(answers[n].result.content[1]?.text).toContain(`About visitor${n}-book-2`);
  }
  await proxy.stop();
  const readersByLog = sessionLogs(logs).map((log) => readersIn(log).length);
  expect(readersByLog).toEqual(revision === STATEFUL ? Array(SESSIONS).fill(1) : [SESSIONS]);
});

describe.skipIf(process.platform === "win32")("with the heap capped at 64 MiB", () => {
  test("the 257th session gets 503 while all the others have a stream open", async () => {
    const { url } = await listeningProxy(["--record", scratch(), "--upstream", (await startUpstream()).url], CAPPED);
    const hosts = await Promise.all(Array.from({ length: 256 }, () => new HttpHost(url).open()));
    await Promise.all(hosts.map((host) => host.exchange("GET").started));
    const refusal = { status: 503, text: expect.stringContaining("All 256 sessions") };
    expect(await new HttpHost(url).send(initialize())).toMatchObject(refusal);
    await hosts[0].exchange("DELETE").ended;
    await new HttpHost(url).open();
  });

  test("a request of 64 MiB passes, and a larger one gets 413 whether or not it declares its length", async () => {
    const proxy = await listeningProxy(["--record", scratch(), ...PLAIN_COMMAND], CAPPED);
    const host = await new HttpHost(proxy.url).open();
    const json = JSON.stringify(host.message("tools/call", { name: "get_book", arguments: { id: "x", padding: "" } }));
    const ofSize = (bytes: number) => json.replace('""', `"${"x".repeat(bytes - json.length)}"`);
    const refusal = { status: 413, text: expect.stringContaining("limit of 64 MiB") };
    expect(await host.exchange("POST", {}, ofSize(64 * MIB + 1)).ended).toMatchObject(refusal);
    expect(
      await host.exchange("POST", { "transfer-encoding": "chunked" }, Buffer.alloc(400 * MIB)).ended,
    ).toMatchObject(refusal);
    expect((await memoryOf(proxy)).peak).toBeLessThan(300 * MIB);
    expect((await host.exchange("POST", {}, ofSize(64 * MIB)).ended).text).toContain("About x");
  });

  test("large requests that arrive together get 503 past 128 MiB, while small ones go on", async () => {
    const proxy = await listeningProxy(PLAIN_COMMAND, CAPPED);
    const host = await new HttpHost(proxy.url).open();
    const uploads = [1, 2, 3].map(() =>
      httpRequest(proxy.url, { method: "POST", headers: host.headers }).on("error", () => {}),
    );
    for (const upload of uploads) upload.write(Buffer.alloc(60 * MIB));
    const [response] = await Promise.race(uploads.map((upload) => once(upload, "response")));
    expect(response.statusCode).toBe(503);
    expect(valueIn(await host.call("write"))).toEqual({ writes: 1 });
    for (const upload of uploads) upload.destroy();
    await eventually(async () => expect((await memoryOf(proxy)).live).toBeLessThan(20 * MIB));
  });

  test.each(ERAS)(
    "a result over 64 MiB is an error that names the limit, and one nested deeply passes, in %s",
    async (era) => {
      const proxy = await listeningProxy([...(await servingFlags()), "--record", scratch(), ...PLAIN_COMMAND], CAPPED);
      const host = await new HttpHost(proxy.url, era).open();
      expect((await host.call("large", { bytes: 64 * MIB })).error.message).toContain("limit of 64 MiB");
      expect(successOf(await host.call("large", { bytes: 60 * MIB })).content[0].text).toHaveLength(60 * MIB);
      const raw = `{"content":[],"structuredContent":{"books":${"[".repeat(2000)}"x"${"]".repeat(2000)}}}`;
      await host.call("find_shelf", { raw });
      expect(host.lines.at(-1)).toBe(`{"jsonrpc":"2.0","id":3,"result":${raw}}`);
    },
  );

  test("memory is flat over 100,000 recorded calls, half of them in each era", async () => {
    const proxy = await listeningProxy(["--record", scratch(), ...PLAIN_COMMAND], CAPPED);
    const hosts = await Promise.all(ERAS.map((revision) => new HttpHost(proxy.url, revision).open()));
    await Promise.all(hosts.map((host) => pipelineCalls(host, 5000)));
    const before = await memoryOf(proxy);
    await Promise.all(hosts.map((host) => pipelineCalls(host, 45_000)));
    // Keeping as little as one number a call would be more than this.
    await eventually(async () => expect((await memoryOf(proxy)).live - before.live).toBeLessThan(90_000 * 8));
  });
});

/** Writes requests straight to a socket, a hundred at a time, because an HTTP client would take most of the time. */
async function pipelineCalls(host: HttpHost, count: number): Promise<void> {
  const { hostname, port } = new URL(host.url);
  const mirrored = { "mcp-protocol-version": host.revision, "mcp-method": "tools/call", "mcp-name": "get_book" };
  const headers = Object.entries({ host: hostname, ...host.headers, ...mirrored }).map(
    (header) => `${header.join(": ")}\r\n`,
  );
  const request = (n: number) => {
    const body = JSON.stringify(host.message("tools/call", { name: "get_book", arguments: { id: `book-${n}` } }));
    return `POST /mcp HTTP/1.1\r\n${headers.join("")}content-length: ${body.length}\r\n\r\n${body}`;
  };
  const socket = connect(Number(port), hostname).setEncoding("latin1");
  const chunks = socket[Symbol.asyncIterator]();
  for (let sent = 0; sent < count; sent += 100) {
    socket.write(Array.from({ length: 100 }, (_, n) => request(sent + n)).join(""));
    for (let received = ""; received.split("About book-").length <= 100; )
      received += (await chunks.next()).value ?? expect.fail();
  }
  socket.destroy();
}
