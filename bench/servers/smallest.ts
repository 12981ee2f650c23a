// What a lookup costs on a sibling where there is next to nothing else to do: a flow of one rule, and results of a few bytes.
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { qualified } from "../../src/core/flows/servers.ts";
import { learnFlow } from "../../src/core/learn/learn.ts";
import type { Episode } from "../../src/core/sessions/episode.ts";
import { PROXY, ROOT } from "../../test/support/programs.ts";
import { StdioClient } from "../proxy/clients.ts";
import { cleanEnvironment } from "../proxy/contenders.ts";
import { interleaved } from "../proxy/measure.ts";

const SERVER = join(ROOT, "bench/servers/server.mjs");
const SERVER_MS = [0, 10];
const [WARM_UP, ROUNDS, CALLS] = [600, 40, 10];
/** Between calls, as a model leaves, so that one call's aftermath is not counted in the next. */
const PAUSE_MS = 2;

/** Without a proxy, the host makes the second round itself, of `read`. */
interface Route {
  called: StdioClient;
  read?: StdioClient;
}

export async function smallestTable(folder: string): Promise<string[][]> {
  const rows = [["The server takes", "Lookups in a result", "Overhead, own server", "Overhead, on a sibling", "Ratio"]];
  for (const parts of [1, 8]) {
    for (const [at, [own, sibling]] of (await overheads(parts, mkdtempSync(join(folder, "o")))).entries()) {
      const times = [own, sibling].map((ms) => `${ms.toFixed(2)} ms`);
      rows.push([`${SERVER_MS[at]} ms`, String(parts), ...times, `${(sibling / own).toFixed(2)}×`]);
    }
  }
  return rows;
}

/** For each speed of the servers: what the proxies add to a call with its lookups, on one server and on two. */
async function overheads(parts: number, home: string): Promise<number[][]> {
  const env = cleanEnvironment(home);
  const proxy = (name: string, flow: string) => {
    const recording = ["--record", join(home, "logs", name), "--context", join(home, "{session}.jsonl")];
    return new StdioClient(
      [PROXY, "--server-name", name, ...recording, "--flow", flow, "--", process.execPath, SERVER],
      env,
    );
  };
  const across = flowFile(parts, home, ["kits", "parts"]);
  const bare = () => new StdioClient([SERVER], env);
  const [alone, idle] = [bare(), proxy("parts", across)];
  const routes: Route[] = [
    { called: alone, read: alone },
    { called: proxy("both", flowFile(parts, home)) },
    { called: bare(), read: bare() },
    { called: proxy("kits", across) },
  ];
  const clients = new Set([idle, ...routes.flatMap(({ called, read = called }) => [called, read])]);
  let kits = 0;
  const timed = async ({ called, read }: Route, count: number, pauseMs = 0) => {
    const times = [];
    for (let call = 0; call < count; call++) {
      const kit = `kit-${++kits}`;
      // Five calls make a conversation.
      const _meta = { sessionId: `conversation-number-${Math.floor(kits / 5)}` };
      const params = JSON.stringify({ name: "list_parts", arguments: { kit, parts }, _meta });
      const before = performance.now();
      const listed = await called.request("tools/call", params);
      const answer = read ? await read.call("get_parts", { parts }) : listed;
      times.push(performance.now() - before);
      if (answer.split("All about").length - 1 !== parts) throw new Error(`The lookups are missing from ${answer}`);
      if (pauseMs) await sleep(pauseMs);
    }
    return times;
  };
  try {
    for (const client of clients) await client.open();
    await sleep(1000);
    for (const route of routes) await timed(route, WARM_UP);
    const bySpeed = [];
    for (const serverMs of SERVER_MS) {
      for (const client of clients) await client.request("ping", JSON.stringify({ serverMs }));
      const [one, own, two, sibling] = await interleaved(routes, ROUNDS, (route) => timed(route, CALLS, PAUSE_MS));
      bySpeed.push([own - one, sibling - two]);
    }
    return bySpeed;
  } finally {
    await Promise.all([...clients].map((client) => client.close()));
  }
}

function flowFile(count: number, home: string, servers?: string[]): string {
  const [list, get] = ["list_parts", "get_part"].map((tool, i) => (servers ? qualified(servers[i], tool) : tool));
  const turn = (tool: string, args: Record<string, string>, data: object) => ({
    kind: "calls" as const,
    calls: [{ tool, args, result: { text: JSON.stringify(data), failed: false } }],
  });
  const episodes = Array.from({ length: 12 }, (_, n): Episode => {
    const parts = Array.from({ length: count }, (_, part) => `kit-${n}-part-${part}`);
    const reads = parts.map((id) => turn(get, { id }, { about: `All about ${id}` }));
    return { id: `e${n}`, steps: [turn(list, { kit: `kit-${n}` }, { parts }), ...reads] };
  });
  const tools = [list, get].map((name) => ({ name, annotations: { readOnlyHint: true } }));
  const path = join(home, `${servers ? "across" : "own"}.flow.json`);
  writeFileSync(path, JSON.stringify(learnFlow(episodes, { tools, servers, shares: ["kits:parts"] }).flow));
  return path;
}
