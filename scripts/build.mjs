// Builds the programs, the library and the console's pages into dist/. With --if-changed, only if a source has changed.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const SOURCES = [
  "src",
  "web",
  "scripts/build.mjs",
  "package.json",
  "package-lock.json",
  "tsconfig.json",
  "tsdown.config.ts",
];
const DIGEST_FILE = "dist/.sources";

function filesAt(path) {
  if (!statSync(path).isDirectory()) return path.endsWith(".test.ts") ? [] : [path];
  return readdirSync(path).flatMap((name) => (name.startsWith(".") ? [] : filesAt(join(path, name))));
}

function digestOfSources() {
  const hash = createHash("sha256");
  for (const file of SOURCES.flatMap(filesAt).sort()) hash.update(`${file}\0`).update(readFileSync(file));
  return hash.digest("hex");
}

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const digest = digestOfSources();
const isCurrent = [DIGEST_FILE, "node_modules"].every(existsSync) && readFileSync(DIGEST_FILE, "utf8") === digest;
if (!isCurrent || !process.argv.includes("--if-changed")) {
  await import("./install.mjs");
  // Imported only now, since they may just have been installed. The first empties dist/.
  await (await import("tsdown")).build({ logLevel: "warn" });
  // Whatever the caller's NODE_ENV, the pages get React's production build.
  process.env.NODE_ENV = "production";
  await (await import("vite")).build({ root: "web" });
  writeFileSync(DIGEST_FILE, digest);
}
