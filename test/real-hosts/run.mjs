// Installs the real hosts, then runs the tests beside this file where nothing can leave the machine.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const PACKAGES = ["@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.3", "@google/gemini-cli@0.72.0"];
const root = fileURLToPath(new URL("../..", import.meta.url));
const cache = join(root, ".cache/real-hosts", PACKAGES.join("+").replaceAll("/", "-"));

function run(command, args, env) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: "inherit", env: { ...process.env, ...env } });
  if (error) console.error(`Cannot run ${command}: ${error.message}. These tests need Linux, unshare and ip.`);
  if (status !== 0) process.exit(status ?? 1);
}

if (!existsSync(join(cache, "package-lock.json"))) {
  run("npm", ["install", "--prefix", cache, "--ignore-scripts", "--no-audit", "--no-fund", ...PACKAGES]);
}
const vitest = [
  process.execPath,
  "node_modules/vitest/vitest.mjs",
  "run",
  "--config",
  "test/real-hosts/vitest.config.ts",
];
const withLoopback = ["sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh"];
run("unshare", ["--map-root-user", "--net", ...withLoopback, ...vitest, ...process.argv.slice(2)], {
  REAL_HOSTS: cache,
});
