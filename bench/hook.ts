// What the hook program adds to each event, as a ratio to starting Node with an empty script in the same run.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { machine, markdownTable } from "./support/markdown.ts";
import { median } from "./support/statistics.ts";

const ROUNDS = 60;
const folder = mkdtempSync(join(tmpdir(), "stretto-bench-"));
const input = JSON.stringify({ hook_event_name: "PreToolUse", session_id: "s", tool_name: "t", tool_use_id: "1" });
const empty = join(folder, "empty.js");
writeFileSync(empty, "");

const programs = [
  { name: "Node with an empty script", args: [empty], timings: [] as number[] },
  {
    name: "the hook, on a tool call",
    args: [fileURLToPath(new URL("../dist/stretto-hook.cjs", import.meta.url)), "claude-code", folder],
    timings: [] as number[],
  },
];
for (let round = 0; round < ROUNDS; round++) {
  for (const { args, timings } of programs) {
    const start = performance.now();
    if (spawnSync(process.execPath, args, { input, env: {} }).status !== 0) throw new Error(`${args[0]} failed`);
    timings.push(performance.now() - start);
  }
}
rmSync(folder, { recursive: true });

const bare = median(programs[0]?.timings ?? []);
const rows = programs.map(({ name, timings }) => [
  name,
  median(timings).toFixed(0),
  (median(timings) / bare).toFixed(2),
]);
console.log(`${markdownTable([["Program", "Median ms", "Ratio"], ...rows])}\n\n${ROUNDS} rounds, ${machine()}`);
