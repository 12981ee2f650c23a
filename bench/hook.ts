// What the hook program adds to each event, as a ratio to starting Node with an empty script in the same run.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BUILDS, COMPARED_HEADINGS, comparedCells } from "./support/builds.ts";
import { machine, markdownTable } from "./support/markdown.ts";
import { median } from "./support/statistics.ts";

const ROUNDS = 150;
const folder = mkdtempSync(join(tmpdir(), "stretto-bench-"));
const EVENTS = {
  "a tool call": { hook_event_name: "PreToolUse", tool_name: "t", tool_use_id: "1" },
  "a prompt with nothing to look up": { hook_event_name: "UserPromptSubmit", prompt: "Where is my order?" },
};
const empty = join(folder, "empty.js");
writeFileSync(empty, "");

const timed = (args: string[], input = "") => ({ args, input, timings: [] as number[] });
const bare = timed([empty]);
const rows = Object.entries(EVENTS).map(([title, event], row) => {
  const input = JSON.stringify({ session_id: "s", ...event });
  const words = (build: string) => [join(build, "dist/stretto-hook.cjs"), "claude-code", join(folder, `${row}`)];
  return { title, programs: BUILDS.map((build) => timed(words(build), input)) };
});
for (let round = 0; round < ROUNDS; round++) {
  for (const { args, input, timings } of [bare, ...rows.flatMap(({ programs }) => programs)]) {
    const start = performance.now();
    if (spawnSync(process.execPath, args, { input, env: {} }).status !== 0) throw new Error(`${args[0]} failed`);
    timings.push(performance.now() - start);
  }
}
rmSync(folder, { recursive: true });

const bareMs = median(bare.timings);
const table = markdownTable([
  ["Program", "Median ms", "Ratio", ...COMPARED_HEADINGS],
  ["Node with an empty script", bareMs.toFixed(0), "1.00", ...COMPARED_HEADINGS.map(() => "")],
  ...rows.map(({ title, programs }) => {
    const ratios = programs.map(({ timings }) => median(timings) / bareMs);
    return [`the hook, on ${title}`, (ratios[0] * bareMs).toFixed(0), ratios[0].toFixed(2), ...comparedCells(ratios)];
  }),
]);
console.log(`${table}\n\n${ROUNDS} rounds, ${machine()}`);
