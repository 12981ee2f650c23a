// How well `savings` keeps its 95%, and, given a corpus domain's folder, what `promote` does to net.

import { promote } from "../src/core/evaluate/promote/promote.ts";
import { replay } from "../src/core/evaluate/replay.ts";
import { learnFlow } from "../src/core/learn/learn.ts";
import { percent } from "../src/util/text.ts";
import { readDomain, splitByTask } from "../test/rollout/corpus.ts";
import { coverage, falseClaims, TRAFFIC } from "../test/rollout/traffic.ts";

const RUNS = 2000;
const row = (...cells: (string | number)[]) => console.log(`| ${cells.join(" | ")} |`);
const head = (...cells: string[]) => console.log(`\n| ${cells.join(" | ")} |\n|${"---|".repeat(cells.length)}`);

head("Turns per conversation", "Conversations", "Held out", "Covers the true saving", "Claims one where there is none");
for (const traffic of TRAFFIC) {
  const { shape, conversations, share } = traffic;
  row(shape, conversations, percent(share, 0), percent(coverage(traffic, RUNS)), percent(falseClaims(traffic, RUNS)));
}

const [folder] = process.argv.slice(2);
if (folder) {
  const { train, test, tools } = await readDomain(folder);
  const halves = splitByTask(train, 2);
  head("Learned on", "Promoted on", "Net there, before → after", "Net on the test tasks, before → after");
  for (const [learning = [], proving = []] of [halves, halves.toReversed()]) {
    const { flow } = learnFlow(learning, { tools });
    const flows = [flow, promote(flow, proving, { tools }).flow];
    const nets = [proving, test].map((episodes) => flows.map((it) => percent(replay(it, episodes, { tools }).net, 2)));
    row(`${learning.length} sessions`, `${proving.length} sessions`, ...nets.map((pair) => pair.join(" → ")));
  }
}
