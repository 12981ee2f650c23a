import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
/** With these it contacts no one by itself. */
const FLAGS = ["gpu", "quic", "background-networking", "component-update", "sync"].map((name) => `--disable-${name}`);

const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));
const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));

/** Whether there is a browser. Without one it says what is skipped, and in CI it fails. */
export function hasBrowser(what: string): boolean {
  if (executablePath && existsSync(executablePath)) return true;
  const problem = "Chromium was not found. Install it, or set CHROMIUM to its path.";
  if (process.env.CI) throw new Error(problem);
  process.stderr.write(`Skipping ${what}: ${problem}\n`);
  return false;
}

export const launchBrowser = () => chromium.launch({ executablePath, args: [...FLAGS, "--no-first-run"] });
