// Installs the dependencies unless they are there as the lock file has them, so that a fresh clone needs one command.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";

const root = new URL("..", import.meta.url);
const readJson = (url) => JSON.parse(readFileSync(url, "utf8"));

// npm hands its own settings down to `prepare`, and those of `npm install -g` or `npm pack --dry-run` must not apply.
const HERE_AND_FOR_REAL = "--global=false --location=project --prefix . --dry-run=false";

function isInstalled([folder, { version, optional }]) {
  const manifest = new URL(`${folder}/package.json`, root);
  return existsSync(manifest) ? readJson(manifest).version === version : optional;
}

/** `npm install -g` of a git URL links the prefix to a temporary clone, unless told not to, and then deletes the clone. */
function wouldDangle() {
  const { npm_config_global_prefix: prefix = "", _PACOTE_NO_PREPARE_: isGitClone } = process.env;
  const targets = ["lib", ""].map((folder) => join(prefix, folder, "node_modules/stretto")).filter(existsSync);
  return isGitClone && targets.some((target) => realpathSync(target) === realpathSync(root));
}

if (wouldDangle()) {
  console.error("npm would install stretto as a link to a folder that it then deletes. Add --install-links.");
  process.exit(1);
}

const { "": _ourselves, ...locked } = readJson(new URL("package-lock.json", root)).packages;
if (!Object.entries(locked).every(isInstalled)) {
  console.error("Installing dependencies...");
  const { status } = spawnSync(`npm ci ${HERE_AND_FOR_REAL} --include=dev --ignore-scripts --no-audit --no-fund`, {
    cwd: root,
    shell: true,
    stdio: ["ignore", process.stderr, process.stderr],
  });
  if (status !== 0) {
    console.error("The dependencies could not be installed. Run `npm ci` to see why.");
    process.exit(status ?? 1);
  }
}
