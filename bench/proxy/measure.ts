import { setTimeout as sleep } from "node:timers/promises";
import { interleaved, median, pairedMedians } from "../support/statistics.ts";
import type { Client } from "./clients.ts";
import type { Matchup } from "./contenders.ts";

const STARTS = 42;
const SETTLE_MS = 200;
export const SMALL = { bytes: 1000, warmUp: 2000, rounds: 24, calls: 100, processes: 11 };
export const LARGE = { bytes: 1_000_000, warmUp: 5, rounds: 12, calls: 5, processes: 1 };

/** Text as tools return it: lines, quotes and a little that is not ASCII. */
function payload(bytes: number): string {
  const line = 'The parcel marked "fragile" left the depot in Zürich at noon and is due on Friday, 14 March.\n';
  return line.repeat(Math.round(bytes / Buffer.byteLength(JSON.stringify(line))));
}

/** Milliseconds from starting the process to the answer to initialize, and megabytes when it then sits idle. */
export async function startAndMemory({ launchers }: Matchup): Promise<{ start: number[]; memory: number[] }> {
  const resident = new Map(launchers.map((launch) => [launch, [] as number[]]));
  const start = await interleaved(launchers, STARTS, async (launch) => {
    const client = await launch();
    try {
      const startMs = await client.open();
      await client.call("echo", { text: "hello" });
      await sleep(SETTLE_MS);
      resident.get(launch)?.push(client.residentMegabytes());
      return [startMs];
    } finally {
      await client.close();
    }
  });
  return { start, memory: [...resident.values()].map(median) };
}

/** The milliseconds of a call that carries `bytes` each way, one at a time. It differs from one process to the next. */
export async function roundTrip(matchup: Matchup, size: typeof SMALL): Promise<number[]> {
  const runs: number[][] = [];
  for (let run = 0; run < size.processes; run++) runs.push(await roundTripOnce(matchup, size));
  return pairedMedians(runs);
}

async function roundTripOnce(
  { launchers }: Matchup,
  { bytes, warmUp, rounds, calls }: typeof SMALL,
): Promise<number[]> {
  const text = payload(bytes);
  const params = JSON.stringify({ name: "echo", arguments: { text } });
  const expected = JSON.stringify(text);
  const timed = async (client: Client, count: number) => {
    const times = [];
    for (let call = 0; call < count; call++) {
      const before = performance.now();
      const answer = await client.request("tools/call", params);
      times.push(performance.now() - before);
      if (!answer.includes(expected)) throw new Error(`The echo came back wrong: ${answer.slice(0, 200)}`);
    }
    return times;
  };
  const clients: Client[] = [];
  for (const launch of launchers) clients.push(await launch());
  try {
    for (const client of clients) await client.open().then(() => timed(client, warmUp));
    return await interleaved(clients, rounds, (client) => timed(client, calls));
  } finally {
    await Promise.all(clients.map((client) => client.close()));
  }
}
