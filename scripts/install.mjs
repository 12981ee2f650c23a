// Installs the dependencies if any is missing, so that a fresh clone needs one command.
import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";

const root = new URL("..", import.meta.url);

// npm hands its own settings down to `prepare`, and those of `npm install -g` or `npm pack --dry-run` must not apply.
const LOCAL = "--global=false --location=project --prefix . --dry-run=false --include=dev";
const npm = (command, stdio) => spawnSync(`npm ${command} ${LOCAL}`, { cwd: root, shell: true, stdio }).status === 0;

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

if (!npm("ls", "ignore") && !npm("ci --ignore-scripts --no-audit --no-fund", ["ignore", 2, 2])) {
  console.error("The dependencies could not be installed. Run `npm ci` to see why.");
  process.exit(1);
}
