// `npm run bench` runs every benchmark in this folder, and `npm run bench -- NAME [ARGS...]` runs bench/NAME.ts alone.
// `--against DIR` gives each ratio beside that of another built checkout.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { BUILDS } from "./support/builds.ts";
import { compareRuns } from "./support/compare.ts";

/** These alternate between the two builds sample by sample. */
const INTERLEAVED = ["console", "hook", "proxy", "results"];
/** These time nothing, or compare only with this build. */
const WITHOUT_RATIOS = ["arbiter", "auto", "cost", "priors", "guest", "rollout", "fleet", "servers", "telemetry"];

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { against: { type: "string" }, rounds: { type: "string", default: "1" } },
});
const [chosen, ...args] = positionals;
const against = values.against && resolve(process.env.INIT_CWD ?? "", values.against);
const rounds = Number(values.rounds);
const names = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith(".ts") && file !== basename(import.meta.filename))
  .map((file) => basename(file, ".ts"))
  .filter((name) => !against || !WITHOUT_RATIOS.includes(name))
  .sort();

if (chosen && !names.includes(chosen)) refuse(`Cannot run ${chosen}. Choose one of: ${names.join(", ")}.`);
if (!Number.isInteger(rounds) || rounds < 1) refuse("--rounds takes a whole number of 1 or more.");
if (against && !existsSync(join(against, "dist/stretto.js"))) {
  refuse(`${against} is not a built checkout. Run \`npm run build\` in it.`);
}
for (const name of chosen ? [chosen] : names) {
  console.log(`\n## ${name}\n`);
  if (against && !INTERLEAVED.includes(name)) {
    console.log(compareRuns([BUILDS[0], against], name, args, rounds));
    continue;
  }
  // One process each, so that no benchmark inherits another's heap.
  const script = [...process.execArgv, join(import.meta.dirname, `${name}.ts`), ...args];
  const env = { ...process.env, BENCH_AGAINST: against };
  if (spawnSync(process.execPath, script, { stdio: "inherit", env }).status !== 0) process.exitCode = 1;
}
