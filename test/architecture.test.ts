import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { ROOT } from "./support/programs.ts";

const CORE = ["episode", "flow", "replay", "privacy"];
const BELOW_PROXY = [...CORE, "mcp", "store", "oracle"];

/** The table of docs/architecture.md. Every folder may also use `base`. */
const MAY_USE: Record<string, string[]> = {
  base: [],
  episode: [],
  flow: ["episode"],
  replay: ["flow", "episode"],
  privacy: ["episode"],
  mcp: [],
  terminal: [],
  store: ["flow", "episode"],
  oracle: ["flow", "episode"],
  offline: BELOW_PROXY,
  proxy: [...BELOW_PROXY, "terminal"],
  hosts: [...BELOW_PROXY, "proxy"],
  demo: ["mcp", "episode", "flow", "store", "hosts"],
  library: [...BELOW_PROXY, "proxy"],
  cli: [...BELOW_PROXY, "terminal", "offline", "proxy", "hosts", "demo", "console"],
  console: [...BELOW_PROXY, "terminal", "proxy", "hosts", "demo"],
  bin: ["cli", "console", "proxy", "hosts", "demo"],
};
const IMPURE = /\b(?:Date\.now|new Date\(\)|performance\.now|Math\.random|setTimeout|setInterval|process\.\w|fetch\()/;

function violations(file: string, source: string): string[] {
  const folderOf = (path: string) => relative(join(ROOT, "src"), path).split(sep)[0];
  const folder = folderOf(file);
  const allowed = MAY_USE[folder];
  if (!allowed) return [`${folder} is not in the table`];
  const pure = folder === "base" || CORE.includes(folder);
  const found = pure && IMPURE.test(source) ? [`${folder} reads a clock or the machine`] : [];
  for (const { fileName } of ts.preProcessFile(source).importedFiles) {
    if (fileName.startsWith(".")) {
      const used = folderOf(resolve(dirname(file), fileName));
      if (![folder, "base", "..", ...allowed].includes(used)) found.push(`${folder} may not use ${used}`);
    } else if (pure && fileName.startsWith("node:") && fileName !== "node:crypto") {
      found.push(`${folder} may not use ${fileName}`);
    }
  }
  return found;
}

test("every source file keeps to the import table, and the core is pure", () => {
  const files = readdirSync(join(ROOT, "src"), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts") && !name.endsWith(".test.ts"))
    .map((name) => join(ROOT, "src", name));
  expect(files.length).toBeGreaterThan(0);
  const found = files.flatMap((file) =>
    violations(file, readFileSync(file, "utf8")).map((violation) => `${relative(ROOT, file)}: ${violation}`),
  );
  expect(found).toEqual([]);
});

test.each([
  ['import { x } from "../store/home.ts";', "flow may not use store"],
  ['await import("../proxy/relay.ts");', "flow may not use proxy"],
  ['import fs from "node:fs";', "flow may not use node:fs"],
  ["const now = Date.now();", "flow reads a clock or the machine"],
])("the check catches %s", (source, violation) => {
  expect(violations(join(ROOT, "src/flow/example.ts"), source)).toEqual([violation]);
});
