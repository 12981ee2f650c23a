// What the proxy costs, as ratios to other programs in the same run. Arguments choose rows: stdio, policy, listen, upstream, served.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DEFAULT_DEADLINE_MS } from "../src/runtime/policy.ts";
import { type Matchup, startMatchups } from "./proxy/contenders.ts";
import { LARGE, roundTrip, SMALL, startAndMemory } from "./proxy/measure.ts";
import { learnFlow, servedCall, slowestAwkwardCall } from "./proxy/served.ts";
import { BUILDS, COMPARED_HEADINGS, comparedCells } from "./support/builds.ts";
import { machine, markdownTable } from "./support/markdown.ts";
import { interleaved } from "./support/statistics.ts";

/** The most that ours may take, as a multiple of the other's. */
const STDIO_TARGETS = { small: 1.4, large: 1.4, start: 1.4, memory: 1.25 };
const HTTP_TARGETS = { small: 1 / 2.5, large: 1, start: 1, memory: 1 };
const SERVED_TARGET = 2.5;
const AWKWARD_ROUNDS = 3;

/** `values` holds each build's figure, and last the one that they are measured against. */
function row(measure: string, against: string, values: number[], unit: string, target: number): string[] {
  const [ours, other] = [values[0], values[BUILDS.length]];
  const ratios = values.slice(0, -1).map((value) => value / other);
  const amount = (value: number) => `${Number(value.toPrecision(3))} ${unit}`;
  const [ratio] = ratios;
  const verdict = `≤ ${target}×${ratio <= target ? "" : ", **missed**"}`;
  return [
    measure,
    amount(ours),
    `${against}, ${amount(other)}`,
    `${ratio.toFixed(2)}×`,
    verdict,
    ...comparedCells(ratios),
  ];
}

async function rowsOf(matchup: Matchup): Promise<string[][]> {
  const { transport, peerName } = matchup;
  const targets = transport.startsWith("stdio") ? STDIO_TARGETS : HTTP_TARGETS;
  console.error(`Timing ${transport} against ${peerName}...`);
  const { start, memory } = await startAndMemory(matchup);
  return [
    row(`${transport}, round trip at 1 KB`, peerName, await roundTrip(matchup, SMALL), "ms", targets.small),
    row(`${transport}, round trip at 1 MB`, peerName, await roundTrip(matchup, LARGE), "ms", targets.large),
    row(`${transport}, start to first answer`, peerName, start, "ms", targets.start),
    row(`${transport}, idle memory`, peerName, memory, "MB", targets.memory),
  ];
}

const chosen = process.argv.slice(2);
const isChosen = (name: string) => chosen.length === 0 || chosen.some((word) => name.includes(word));
const home = mkdtempSync(join(tmpdir(), "stretto-bench-"));
const { matchups, stop } = await startMatchups(home);
try {
  const rows = [["With `--record` on", "stretto", "Against", "Ratio", "Target", ...COMPARED_HEADINGS]];
  for (const matchup of matchups) if (isChosen(matchup.transport)) rows.push(...(await rowsOf(matchup)));
  if (isChosen("served")) {
    console.error("Timing a served call...");
    const builds = await Promise.all(BUILDS.map((build) => learnFlow(build, home)));
    const served = await servedCall(builds);
    const slowest = await interleaved(builds, AWKWARD_ROUNDS, async (build) => [await slowestAwkwardCall(build)]);
    const awkward = [...slowest, DEFAULT_DEADLINE_MS];
    rows.push(
      row("A 50 ms call served with eight lookups", "the bare call", served, "ms", SERVED_TARGET),
      row("The slowest call served on awkward text of up to 4 MiB", "the deadline", awkward, "ms", 1),
    );
  }
  console.log(`${markdownTable(rows)}\n\n${machine()}.`);
} finally {
  stop();
  rmSync(home, { recursive: true, force: true });
}
