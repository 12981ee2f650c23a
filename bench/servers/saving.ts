// The turns that a domain's test episodes save on one server, and on three.
import { percent } from "../../src/util/text.ts";
import type { Domain } from "./domain.ts";
import { startAgent } from "./play.ts";
import type { Served } from "./puppets.ts";

export async function savingTable(domains: Domain[], folder: string): Promise<string[][]> {
  const rows = [
    [
      "Domain",
      "Episodes",
      "Lookups that cross",
      "One server",
      "Three flows",
      "One flow across",
      "Of one server's",
      "Detours, one → across",
    ],
  ];
  for (const { name, crossing, recordings, results, ...layouts } of domains) {
    const through = async (servers: Served[]) => {
      const agent = await startAgent(results, servers, folder);
      for (const recording of recordings) await agent.play(recording);
      await agent.close();
      return agent.totals;
    };
    const [one, three, joint] = [
      await through(layouts.one),
      await through(layouts.separate()),
      await through(layouts.across),
    ];
    rows.push([
      name,
      String(recordings.length),
      percent(crossing, 0),
      ...[one, three, joint].map(({ saved, turns }) => percent(saved / turns)),
      percent(joint.saved / one.saved),
      `${one.detours} → ${joint.detours}`,
    ]);
  }
  return rows;
}
