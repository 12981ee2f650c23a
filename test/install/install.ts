// Installs the package in each way that the README offers. It runs before the tests get their temporary HOME, so that
// npm still has the user's registry settings and cache.
import { execFileSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { TestProject } from "vitest/node";
import { ROOT } from "../support/programs.ts";

declare module "vitest" {
  interface ProvidedContext {
    /** The two prefixes, and a project that depends on the tarball. */
    installed: Record<"tarball" | "git" | "project", string>;
  }
}

/** Without what `npm run` adds, which would let an install lean on this checkout's settings and tools. */
function shellEnvironment(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(
    ([name]) => !/^npm_(?:config_(?:local_|global_)?prefix|package_)/.test(name),
  );
  const folders = (process.env.PATH ?? "").split(":").filter((folder) => !folder.endsWith("node_modules/.bin"));
  return { ...Object.fromEntries(kept), PATH: folders.join(":") };
}

export default function install({ provide }: TestProject): () => void {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "stretto installé ")));
  const remove = () => rmSync(folder, { recursive: true, force: true });
  const npm = (...args: string[]) =>
    execFileSync("npm", [...args, "--no-audit", "--no-fund"], {
      cwd: folder,
      env: shellEnvironment(),
      encoding: "utf8",
    });
  const installed = { tarball: join(folder, "tarball"), git: join(folder, "git"), project: join(folder, "project") };
  try {
    const tarball = join(folder, JSON.parse(npm("pack", ROOT, "--json"))[0].filename);
    npm("install", "--global", "--prefix", installed.tarball, tarball);
    // This takes the last commit, without what has changed since.
    npm("install", "--global", "--install-links", "--prefix", installed.git, `git+${pathToFileURL(join(ROOT, "."))}`);
    npm("install", "--prefix", installed.project, tarball);
  } catch (error) {
    remove();
    throw error;
  }
  provide("installed", installed);
  return remove;
}
