// Installs the dependencies when they are missing or older than the lock file, so that a fresh clone needs one command.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const modifiedMs = (path) => statSync(`${root}${path}`, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modifiedMs("node_modules/.package-lock.json") < modifiedMs("package-lock.json")) {
  console.error("Installing dependencies...");
  const { status } = spawnSync("npm ci --include=dev --ignore-scripts --no-audit --no-fund", {
    cwd: root,
    shell: true,
    stdio: ["ignore", process.stderr, process.stderr],
  });
  process.exit(status ?? 1);
}
