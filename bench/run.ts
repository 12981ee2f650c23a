// `npm run bench` runs every benchmark in this folder, and `npm run bench -- NAME [ARGS...]` runs bench/NAME.ts alone.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const self = fileURLToPath(import.meta.url);
const folder = dirname(self);
const names = readdirSync(folder)
  .filter((file) => file.endsWith(".ts") && file !== basename(self))
  .map((file) => basename(file, ".ts"))
  .sort();

const [chosen, ...args] = process.argv.slice(2);
if (chosen && !names.includes(chosen)) {
  console.error(`There is no benchmark named ${chosen}. Choose one of: ${names.join(", ")}.`);
  process.exit(2);
}
for (const name of chosen ? [chosen] : names) {
  console.log(`\n## ${name}\n`);
  // One process each, so that no benchmark inherits another's heap.
  const script = [...process.execArgv, join(folder, `${name}.ts`), ...args];
  if (spawnSync(process.execPath, script, { stdio: "inherit" }).status !== 0) process.exitCode = 1;
}
