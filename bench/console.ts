// Whether the console stays quick as sessions pile up, and as one grows long.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { Page } from "playwright-core";
import { hasBrowser, launchBrowser } from "../test/console/support/browser.ts";
import { type Running, startConsole } from "../test/console/support/console.ts";
import { visit, writeLog, writeVisits } from "../test/console/support/logs.ts";
import { machine, markdownTable } from "./support/markdown.ts";
import { median } from "./support/statistics.ts";

const SESSIONS = [1000, 10_000];
const CALLS = [500, 5000];
const ROUNDS = 200;
const FRAMES = 100;
const SCROLL_ROUNDS = 3;
const SCROLL_PX_PER_FRAME = 120;
/** For the folder's last change to be past, as it is on a machine at rest. */
const SETTLE_MS = 2500;

const root = mkdtempSync(join(tmpdir(), "stretto-bench-"));
const consoles: Running[] = [];
try {
  console.log(`${machine()}\n`);
  await benchList();
  if (hasBrowser("scrolling")) await benchScrolling(consoles[0]);
} finally {
  await Promise.all(consoles.map((running) => running.stop()));
  rmSync(root, { recursive: true });
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

function rowOf(label: string, [small, large]: number[]): string[] {
  return [label, small.toFixed(1), large.toFixed(1), (large / small).toFixed(2)];
}

async function benchList(): Promise<void> {
  const indexingMs: number[] = [];
  for (const count of SESSIONS) {
    console.error(`Writing and indexing ${count} sessions`);
    const home = join(root, String(count));
    writeVisits(home, count);
    const running = await startConsole({ home, userHome: root });
    consoles.push(running);
    indexingMs.push(await timed(() => running.get("/sessions?wait=600000")));
    assert.equal((await running.get("/sessions")).total, count);
  }
  await setTimeout(SETTLE_MS);
  const rows = [["Median, in ms", "1,000 sessions", "10,000 sessions", "Ratio"]];
  const paths = {
    "The list's first page": "/sessions",
    "A search": "/sessions?q=friday+m-77",
    "The overview": "/servers",
  };
  for (const [label, path] of Object.entries(paths)) {
    // They take turns, so that the machine's load falls on both alike.
    const times = consoles.map((): number[] => []);
    for (let round = 0; round < ROUNDS; round++) {
      for (const [at, running] of consoles.entries()) times[at].push(await timed(() => running.get(path)));
    }
    rows.push(rowOf(label, times.map(median)));
  }
  console.log(markdownTable([...rows, rowOf("Indexing at start (once)", indexingMs)]));
}

async function benchScrolling(running: Running): Promise<void> {
  console.error("Scrolling");
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    await page.goto(running.address);
    const devtools = await page.context().newCDPSession(page);
    // The page's own processor time, which other work on the machine hardly changes.
    await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
    const workedMs = async () => {
      const { metrics } = await devtools.send("Performance.getMetrics");
      return 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? Number.NaN);
    };
    const [frames, work] = [CALLS.map((): number[] => []), CALLS.map((): number[] => [])];
    for (const count of CALLS) {
      writeLog(running.home, `long/s${count}`, { calls: Array.from({ length: count / 2 }, (_, n) => visit(n)).flat() });
    }
    for (let round = 0; round < SCROLL_ROUNDS; round++) {
      for (const [at, count] of CALLS.entries()) {
        await page.goto(`${running.origin}/sessions/long%2Fs${count}?at=call-${count / 4}`);
        await page.getByRole("heading", { name: "Result" }).waitFor();
        const before = await workedMs();
        frames[at].push(...(await scroll(page)));
        work[at].push(((await workedMs()) - before) / FRAMES);
      }
    }
    const slowest = frames.map((times) => times.toSorted((a, b) => a - b)[Math.floor(0.95 * times.length)]);
    const worked = rowOf("The page's processor time", work.map(median));
    const heading = ["A frame while scrolling, in ms", "500 calls", "5,000 calls", "Ratio"];
    console.log(
      `\n${markdownTable([heading, rowOf("Median", frames.map(median)), rowOf("95th percentile", slowest), worked])}`,
    );
  } finally {
    await browser.close();
  }
}

/** The time from each frame to the next. */
function scroll(page: Page): Promise<number[]> {
  return page.getByRole("listbox").evaluate(
    async (list, [frames, step]) => {
      const times: number[] = [];
      let last: number = await new Promise(requestAnimationFrame);
      for (let frame = 0; frame < frames; frame++) {
        list.scrollTop += step;
        const now: number = await new Promise(requestAnimationFrame);
        times.push(now - last);
        last = now;
      }
      return times;
    },
    [FRAMES, SCROLL_PX_PER_FRAME],
  );
}
