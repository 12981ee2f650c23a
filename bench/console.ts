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
import { BUILDS, COMPARED_HEADINGS, comparedCells } from "./support/builds.ts";
import { machine, markdownTable } from "./support/markdown.ts";
import { interleaved, median } from "./support/statistics.ts";

const SESSIONS = [1000, 10_000];
const CALLS = [500, 5000];
const STARTS = 5;
const ROUNDS = 200;
const FRAMES = 100;
const SCROLL_ROUNDS = 11;
const SCROLL_PX_PER_FRAME = 120;
/** For the folder's last change to be past, as it is on a machine at rest. */
const SETTLE_MS = 2500;

const root = mkdtempSync(join(tmpdir(), "stretto-bench-"));
const consoles: Running[] = [];
/** Each build with each size, the smaller first. */
const casesOf = (sizes: number[]) => BUILDS.flatMap((_, build) => sizes.map((size) => ({ build, size })));
try {
  console.log(`${machine()}\n`);
  await benchList();
  if (hasBrowser("scrolling")) await benchScrolling();
} finally {
  await Promise.all(consoles.map((running) => running.stop()));
  rmSync(root, { recursive: true });
}

async function timed(work: () => Promise<unknown>): Promise<number[]> {
  const start = performance.now();
  await work();
  return [performance.now() - start];
}

/** `ms` has a figure for each case. */
function rowOf(label: string, ms: number[]): string[] {
  const ratios = BUILDS.map((_, build) => ms[2 * build + 1] / ms[2 * build]);
  return [label, ms[0].toFixed(1), ms[1].toFixed(1), ratios[0].toFixed(2), ...comparedCells(ratios)];
}

function start(build: number, sessions: number): Promise<Running> {
  const program = join(BUILDS[build], "dist/stretto-console.js");
  return startConsole({ program, home: join(root, `${build}-${sessions}`), userHome: root });
}

function indexed(running: Running) {
  return running.get("/sessions?wait=600000");
}

async function benchList(): Promise<void> {
  console.error("Writing and indexing sessions");
  const cases = casesOf(SESSIONS);
  for (const { build, size } of cases) writeVisits(join(root, `${build}-${size}`), size);
  const indexingMs = await interleaved(cases, STARTS, async ({ build, size }) => {
    const running = await start(build, size);
    return timed(() => indexed(running)).finally(running.stop);
  });
  for (const { build, size } of cases) {
    const running = await start(build, size);
    consoles.push(running);
    assert.equal((await indexed(running)).total, size);
  }
  await setTimeout(SETTLE_MS);
  const rows = [["Median, in ms", "1,000 sessions", "10,000 sessions", "Ratio", ...COMPARED_HEADINGS]];
  const paths = {
    "The list's first page": "/sessions",
    "A search": "/sessions?q=friday+m-77",
    "The overview": "/servers",
  };
  for (const [label, path] of Object.entries(paths)) {
    rows.push(rowOf(label, await interleaved(consoles, ROUNDS, (running) => timed(() => running.get(path)))));
  }
  console.log(markdownTable([...rows, rowOf("Indexing at start", indexingMs)]));
}

async function benchScrolling(): Promise<void> {
  console.error("Scrolling");
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    const devtools = await page.context().newCDPSession(page);
    // The page's own processor time, which other work on the machine hardly changes.
    await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
    const workedMs = async () => {
      const { metrics } = await devtools.send("Performance.getMetrics");
      return 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? Number.NaN);
    };
    const cases = casesOf(CALLS).map(({ build, size }) => ({
      running: consoles[2 * build],
      size,
      frames: [] as number[],
    }));
    for (const { running, size } of cases) {
      writeLog(running.home, `long/s${size}`, { calls: Array.from({ length: size / 2 }, (_, n) => visit(n)).flat() });
    }
    const work = await interleaved(cases, SCROLL_ROUNDS, async ({ running, size, frames }) => {
      await page.goto(running.address);
      await page.goto(`${running.origin}/sessions/long%2Fs${size}?at=call-${size / 4}`);
      await page.getByRole("heading", { name: "Result" }).waitFor();
      const before = await workedMs();
      frames.push(...(await scroll(page)));
      return [((await workedMs()) - before) / FRAMES];
    });
    const sorted = cases.map(({ frames }) => frames.toSorted((a, b) => a - b));
    const slowest = sorted.map((times) => times[Math.floor(0.95 * times.length)]);
    const rows = [
      ["A frame while scrolling, in ms", "500 calls", "5,000 calls", "Ratio", ...COMPARED_HEADINGS],
      rowOf("Median", sorted.map(median)),
      rowOf("95th percentile", slowest),
      rowOf("The page's processor time", work),
    ];
    console.log(`\n${markdownTable(rows)}`);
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
