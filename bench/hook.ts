// What the hook program adds to each event, as a ratio to starting Node with an empty script in the same run.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BUILDS, COMPARED_HEADINGS, comparedCells } from "./support/builds.ts";
import { machine, markdownTable } from "./support/markdown.ts";
import { median } from "./support/statistics.ts";

const ROUNDS = 60;
const folder = mkdtempSync(join(tmpdir(), "stretto-bench-"));
const input = JSON.stringify({ hook_event_name: "PreToolUse", session_id: "s", tool_name: "t", tool_use_id: "1" });
const empty = join(folder, "empty.js");
writeFileSync(empty, "");

const hooks = BUILDS.map((build) => [join(build, "dist/stretto-hook.cjs"), "claude-code", folder]);
const programs = [[empty], ...hooks].map((args) => ({ args, timings: [] as number[] }));
for (let round = 0; round < ROUNDS; round++) {
  for (const { args, timings } of programs) {
    const start = performance.now();
    if (spawnSync(process.execPath, args, { input, env: {} }).status !== 0) throw new Error(`${args[0]} failed`);
    timings.push(performance.now() - start);
  }
}
rmSync(folder, { recursive: true });

const [bare, ...hookMs] = programs.map(({ timings }) => median(timings));
const ratios = hookMs.map((ms) => ms / bare);
const table = markdownTable([
  ["Program", "Median ms", "Ratio", ...COMPARED_HEADINGS],
  ["Node with an empty script", bare.toFixed(0), "1.00", ...COMPARED_HEADINGS.map(() => "")],
  ["the hook, on a tool call", hookMs[0].toFixed(0), ratios[0].toFixed(2), ...comparedCells(ratios)],
]);
console.log(`${table}\n\n${ROUNDS} rounds, ${machine()}`);
