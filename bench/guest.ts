// What lookups cost the agent on a server that cannot take them freely. The model takes no time, so saved turns earn nothing.
import { execFile } from "node:child_process";
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { sumOf } from "../src/util/collections.ts";
import { hashText, seededRandom } from "../src/util/random.ts";
import { partsOf, startServer, type Weakness } from "./guest/server.ts";
import { StdioClient } from "./proxy/clients.ts";
import { cleanEnvironment, proxyOf } from "./proxy/contenders.ts";
import { BUILDS } from "./support/builds.ts";
import { machine, markdownTable } from "./support/markdown.ts";

const RECORDED = 24;
const CONVERSATIONS = 7;
const TARGET = 1.1;
/** The agent reads a kit's first two parts, and each other with this chance, so many lookups go unused. */
const OTHER_PART_CHANCE = 0.45;
const SERVERS: Record<string, Weakness> = {
  "Serial: one call at a time, 1 s a read": { partMs: 1000, otherMs: 100, atOnce: 1 },
  "Slow: 600 ms a read": { partMs: 600, otherMs: 100 },
  "Slower than the deadline: 2.2 s a read": { partMs: 2200, otherMs: 100 },
  "Rate-limited: 12 calls in 8 s, 600 ms each": { partMs: 600, otherMs: 600, quota: { calls: 12, windowMs: 8000 } },
};

const home = mkdtempSync(join(tmpdir(), "stretto-bench-"));
const env = cleanEnvironment(home);
const [build] = BUILDS;

/** Plays one kit through a new proxy process. `refused` names the agent's calls that failed. */
async function converse(flags: string[], kit: string) {
  // Without a model's pauses, only marks tell the turns apart.
  const context = join(mkdtempSync(join(home, "context-")), "turns.jsonl");
  const agent = new StdioClient([proxyOf(build), "--context", context, ...flags], env);
  await agent.open();
  const random = seededRandom(hashText(kit));
  const tally = { waitedMs: 0, calls: 0, refused: [] as string[] };
  let seen = "";
  const call = async (name: string, args: object) => {
    const startMs = performance.now();
    seen += await agent.call(name, args).catch(() => void tally.refused.push(`${kit} ${name} ${JSON.stringify(args)}`));
    tally.waitedMs += performance.now() - startMs;
    tally.calls++;
    appendFileSync(context, '{"event":"turn"}\n');
  };
  await call("list_parts", { kit });
  for (const id of partsOf(kit).filter((_, n) => n < 2 || random() < OTHER_PART_CHANCE)) {
    if (!seen.includes(`about\\":\\"${id}`)) await call("get_part", { id });
  }
  await call("order", { kit });
  await agent.close();
  return tally;
}

async function learnFlow(): Promise<string> {
  const [logs, flow] = [join(home, "recorded"), join(home, "kits.flow.json")];
  const { url, stop } = await startServer({ partMs: 0, otherMs: 0 });
  for (let n = 0; n < RECORDED; n++) {
    await converse(["--record", logs, "--upstream", url], `recorded${n}`);
  }
  stop();
  const learn = [join(build, "dist/stretto.js"), "learn", "--sessions", logs, "--out", flow];
  await promisify(execFile)(process.execPath, learn, { env });
  if (!readFileSync(flow, "utf8").includes("$.parts")) throw new Error("The flow looks up no part.");
  return flow;
}

/** Each conversation gets a new window of the quota. */
async function play(weakness: Weakness, flags: string[]) {
  const { url, stop } = await startServer(weakness);
  const all = ["--record", mkdtempSync(join(home, "logs-")), "--upstream", url, ...flags];
  const tallies = [];
  for (let n = 0; n < CONVERSATIONS; n++) {
    tallies.push(await converse(all, `kit${n}`));
    await sleep(weakness.quota?.windowMs ?? 0);
  }
  stop();
  const later = tallies.slice(1);
  return {
    firstMs: tallies[0].waitedMs,
    laterMs: sumOf(later, ({ waitedMs }) => waitedMs),
    calls: sumOf(later, ({ calls }) => calls),
    refused: later.flatMap(({ refused }) => refused),
  };
}

async function rowOf(name: string, weakness: Weakness, flow: string): Promise<string[]> {
  const [alone, served] = await Promise.all([play(weakness, []), play(weakness, ["--flow", flow])]);
  const ratio = served.laterMs / alone.laterMs;
  const refused = served.refused.filter((call) => !alone.refused.includes(call)).length;
  if (ratio > TARGET || refused > 0) process.exitCode = 1;
  return [
    name,
    `${(served.firstMs / alone.firstMs).toFixed(2)}×`,
    ...[alone, served].map(({ laterMs, calls }) => `${(laterMs / 1000).toFixed(1)} s, ${calls} calls`),
    `${ratio.toFixed(2)}×${ratio > TARGET ? ", **missed**" : ""}`,
    String(refused),
  ];
}

try {
  const flow = await learnFlow();
  const rows = await Promise.all(Object.entries(SERVERS).map(([name, weakness]) => rowOf(name, weakness, flow)));
  const headings = [
    "Server",
    "First conversation",
    "Later, without a flow",
    "With it",
    `Ratio (≤ ${TARGET}×)`,
    "Refused",
  ];
  console.log(`${markdownTable([headings, ...rows])}\n\n${machine()}.`);
} finally {
  rmSync(home, { recursive: true, force: true });
}
