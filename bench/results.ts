// What finding a result's values costs, as ratios to plain JSON parsing in the same run.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { Group } from "./results/measure.ts";
import { BUILDS, COMPARED_HEADINGS, change } from "./support/builds.ts";
import { markdownTable } from "./support/markdown.ts";

/** The engine compiles the same code better in one process than in the next, by up to a tenth. */
const PROCESSES = 4;

const script = [...process.execArgv, join(import.meta.dirname, "results/measure.ts")];
const runs = Array.from({ length: PROCESSES }, (): Group[] =>
  JSON.parse(execFileSync(process.execPath, script, { encoding: "utf8" })),
);
for (const [group, { title, rows }] of runs[0].entries()) {
  const least = (msIn: (one: Group) => number) => Math.min(...runs.map((run) => msIn(run[group])));
  const unit = least(({ unitMs }) => unitMs);
  const cells = rows.map(({ name }, row) => {
    const ratios = BUILDS.map((_, build) => least(({ rows }) => rows[row].ms[build]) / unit);
    const shown = ratios.map((ratio) => `${Number(ratio.toPrecision(3))}×`);
    return [name, ...shown, ...ratios.slice(1).map((other) => change(ratios[0], other))];
  });
  console.log(`${title} (1× is ${unit.toPrecision(2)} ms)\n`);
  console.log(`${markdownTable([["Result", "Time", ...COMPARED_HEADINGS], ...cells])}\n`);
}
