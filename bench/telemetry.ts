// What telemetry adds to the proxy, in front of a server that answers in 1 ms, as ratios in one run.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sumOf } from "../src/util/collections.ts";
import { type Client, StdioClient } from "./proxy/clients.ts";
import { cleanEnvironment, proxyOf, STDIO_SERVER } from "./proxy/contenders.ts";
import { BUILDS } from "./support/builds.ts";
import { machine, markdownTable } from "./support/markdown.ts";
import { interleaved } from "./support/statistics.ts";

const [WARM_UP, ROUNDS, CALLS] = [1024, 5, 512];
/** The most that spans and metrics may add, as a share of the round trip without them. */
const TARGET = 0.25;
const PARAMS = JSON.stringify({
  name: "echo",
  arguments: { text: "x".repeat(1000), ms: 1 },
  _meta: { threadId: "0d9c3f6e-bench-conversation", traceparent: `00-${"a".repeat(32)}-${"b".repeat(16)}-01` },
});

/** The mean, and not the median, so that the calls which meet an export count. Each round holds one whole batch. */
async function meanMs(client: Client, calls: number): Promise<number[]> {
  const before = performance.now();
  for (let call = 0; call < calls; call++) await client.request("tools/call", PARAMS);
  return [(performance.now() - before) / calls];
}

async function receiver(answers: boolean) {
  const received: number[] = [];
  const server = createServer((request, response) => {
    request.on("data", (chunk) => received.push(chunk.length)).on("end", () => answers && response.end());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
  return { env, received, close: () => server.close().closeAllConnections() };
}

const home = mkdtempSync(join(tmpdir(), "stretto-bench-"));
const [quick, hanging] = [await receiver(true), await receiver(false)];
const setups: [name: string, env: object, flags: string[]][] = [
  ["Off", {}, []],
  ["Spans and metrics", quick.env, []],
  ["With `--export-sessions` too", quick.env, ["--export-sessions"]],
  ["The same, with a Collector that never answers", hanging.env, ["--export-sessions"]],
];
const clients: Client[] = [];
try {
  const starts: number[] = [];
  for (const [, env, flags] of setups) {
    const args = [proxyOf(BUILDS[0]), "--record", join(home, "logs"), ...flags, "--", ...STDIO_SERVER];
    const client = new StdioClient(args, { ...cleanEnvironment(home), ...env });
    clients.push(client);
    starts.push(await client.open());
    await meanMs(client, WARM_UP);
  }
  const times = await interleaved(clients, ROUNDS, (client) => meanMs(client, CALLS));
  if (sumOf(quick.received, Number) === 0) throw new Error("Nothing was exported.");
  const rows = setups.map(([name], at) => [
    name,
    `${times[at].toFixed(2)} ms`,
    at === 0 ? "" : (times[at] / times[0] - 1).toFixed(2),
    `${Math.round(starts[at])} ms`,
    `${Math.round(clients[at].residentMegabytes())} MB`,
  ]);
  const head = ["Telemetry", "Round trip", `Added (target: ≤ ${TARGET})`, "Start", "Memory"];
  console.log(`${markdownTable([head, ...rows])}\n\n${machine()}.`);
} finally {
  await Promise.all(clients.map((client) => client.close()));
  for (const { close } of [quick, hanging]) close();
  rmSync(home, { recursive: true, force: true });
}
