// What a domain's lookups cost on siblings, against the same lookups on the proxy's own server.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { serverOf } from "../../src/core/flows/servers.ts";
import { median } from "../support/statistics.ts";
import type { Domain } from "./domain.ts";
import { startAgent } from "./play.ts";

/** Before each turn, as a model leaves, so that one call's aftermath is not counted in the next. */
const PAUSE_MS = 10;
const SERVER_MS = 5;

interface LoggedLookup {
  tool: string;
  round: number;
}

export async function overheadTable(domains: Domain[], folder: string): Promise<string[][]> {
  const rows = [["Domain", "Calls", "Lookups in a result", "Overhead, own server", "Overhead, on siblings", "Ratio"]];
  for (const { name, recordings, results, one, across } of domains) {
    const layouts = [one, one.map(({ flow, ...bare }) => bare), across];
    const agents = await Promise.all(
      layouts.map((servers) =>
        startAgent(
          results,
          servers.map((server) => ({ ...server, ms: SERVER_MS })),
          folder,
        ),
      ),
    );
    for (const [number, recording] of recordings.entries()) {
      for (const agent of number % 2 ? agents : agents.toReversed()) await agent.play(recording, PAUSE_MS);
    }
    const [alone, bare, together] = await Promise.all(agents.map(({ close }) => close()));
    const proxied = [alone, together];
    const [own, crossing] = [agents[0], agents[2]].map(({ logs }) => lookupsByCall(logs));
    const roundsOf = (lookups: LoggedLookup[] = []) => lookups.map(({ round }) => round);
    const calls = [...crossing].filter(
      ([id, lookups]) =>
        lookups.some(({ tool }) => serverOf(tool)) &&
        String(roundsOf(lookups)) === String(roundsOf(own.get(id))) &&
        proxied.every((byId) => byId.has(id)),
    );
    // The way through a server's pipes is there without a proxy too.
    const pipesMs = median([...bare.values()]);
    const overheads = proxied.map((byId) =>
      median(calls.map(([id, lookups]) => Number(byId.get(id)) - (1 + new Set(roundsOf(lookups)).size) * pipesMs)),
    );
    rows.push([
      name,
      String(calls.length),
      String(median(calls.map(([, lookups]) => lookups.length))),
      ...overheads.map((ms) => `${ms.toFixed(2)} ms`),
      `${(overheads[1] / overheads[0]).toFixed(2)}×`,
    ]);
  }
  return rows;
}

function lookupsByCall(logs: string): Map<string, LoggedLookup[]> {
  const files = readdirSync(logs).filter((name) => name.endsWith(".flow.jsonl"));
  const lines = files.flatMap((name) => readFileSync(join(logs, name), "utf8").trim().split("\n"));
  return new Map(
    lines
      .map((line) => JSON.parse(line))
      .flatMap(({ kind, call, lookups }) => (kind === "run" ? [[JSON.parse(call), lookups]] : [])),
  );
}
