import { once } from "node:events";
import { setImmediate as tick } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { runs } from "../support/fuzz.ts";
import { scratch } from "../support/programs.ts";
import type { Peer } from "./support/peer.ts";
import { memoryRig, realRig } from "./support/rig.ts";

const piece = fc.oneof(
  fc.uint8Array({ maxLength: 40 }).map((bytes) => Buffer.from(bytes)),
  fc.json().map((json) => Buffer.from(json)),
  fc
    .constantFrom(
      "\n",
      "\r\n",
      "\n\n",
      "é😀",
      "\ufeff",
      '{"method":"a","params":{"n":9007199254740993,"x":1.0}}\n',
      '{"id":1,"result":{ }}\r\n',
    )
    .map((text) => Buffer.from(text)),
);
const chunked = fc
  .tuple(fc.array(piece, { maxLength: 30 }), fc.array(fc.nat(), { maxLength: 12 }))
  .map(([pieces, cuts]) => {
    const bytes = Buffer.concat(pieces);
    const at = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
    return at.slice(1).map((end, i) => bytes.subarray(at[i], end));
  });

async function pour(from: Peer, chunks: Buffer[]) {
  for (const chunk of chunks) {
    from.output.write(chunk);
    await tick();
  }
}

async function bothWays({ host, server }: { host: Peer; server: Peer }, up: Buffer[], down: Buffer[]) {
  await Promise.all([pour(host, up), pour(server, down)]);
  server.output.write("", () => host.output.end());
  await server.ended;
  server.output.end();
  await host.ended;
  expect(server.bytes.equals(Buffer.concat(up))).toBe(true);
  expect(host.bytes.equals(Buffer.concat(down))).toBe(true);
}

test("any bytes in any chunking come out of the recording proxy the same", () =>
  fc.assert(
    fc.asyncProperty(chunked, chunked, async (up, down) => bothWays(await realRig(["--record", scratch()]), up, down)),
    runs(8),
  ));

test("the same holds over many more runs in one process", () =>
  fc.assert(fc.asyncProperty(chunked, chunked, async (up, down) => bothWays(await memoryRig(), up, down))));

test.each(["host", "server"] as const)(
  "a %s that does not read holds the other side back, and loses nothing",
  async (slow) => {
    const rig = await realRig();
    const [reader, writer] = slow === "host" ? [rig.host, rig.server] : [rig.server, rig.host];
    reader.input.pause();
    const line = `{"method":"n","params":"${"x".repeat(100_000)}"}\n`;
    let written = 0;
    // The writer goes on for as long as the proxy takes its bytes.
    for (let stalled = false; !stalled && written < 400; written++) {
      if (writer.output.write(line)) continue;
      stalled = await once(writer.output, "drain", { signal: AbortSignal.timeout(700) }).then(
        () => false,
        () => true,
      );
    }
    expect(written).toBeLessThan(100);
    reader.input.resume();
    await reader.until(() => reader.lines.length === written);
    expect(new Set(reader.lines)).toEqual(new Set([line.trim()]));
    await rig.close();
  },
);

test("when the server dies, each open request gets one error, and cancelled or answered ones get none", async () => {
  const { host, server, status } = await realRig();
  host.send(
    { id: 1, method: "tools/call", params: { name: "a" } },
    { id: "1", method: "ping" },
    '{"jsonrpc":"2.0","id":9007199254740993,"method":"ping"}',
    [
      { id: 2, method: "ping" },
      { id: 3, method: "ping" },
    ],
    { method: "notifications/cancelled", params: { requestId: 3 } },
  );
  await server.sees((message) => message.method === "notifications/cancelled");
  server.send({ id: "1", result: {} });
  server.output.end('{"id":1,"resu');
  expect(await status).toBe(0);
  expect(host.lines.slice(0, 2)).toEqual(['{"jsonrpc":"2.0","id":"1","result":{}}', '{"id":1,"resu']);
  expect(host.lines.slice(2).map((line) => /"id":(\d+),"error"/.exec(line)?.[1])).toEqual([
    "1",
    "9007199254740993",
    "2",
  ]);
  expect(host.messages.at(-1).error.message).toMatch(/the server exited with status 0/);
});

test("a host that has finished sending still gets its answers", async () => {
  const { host, server, status } = await realRig();
  host.output.end('{"id":1,"method":"ping"}');
  await server.ended;
  server.output.end('{"id":1,"result":{}}');
  expect(await status).toBe(0);
  expect(host.bytes.toString()).toBe('{"id":1,"result":{}}');
});
