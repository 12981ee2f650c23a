import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { ROOT } from "./support/programs.ts";

/** The source files by their path in src, each with its text. */
type Sources = Map<string, string>;

const PURE_MODULES = ["node:crypto"];
const IMPURE = /\b(?:Date\.now|new Date\(\)|performance\.now|Math\.random|setTimeout|setInterval|process\.\w|fetch\()/;

/** The table of docs/architecture.md: each folder, in order, with the top folders that it may not use. */
const TABLE = readFileSync(join(ROOT, "docs/architecture.md"), "utf8")
  .split("\n")
  .flatMap((line) => /^\| `src\/([\w/-]+)` \|/.exec(line)?.[1] ?? []);

/** The runner knows no transport, the transports know no flow, and a host's profile is plain data. */
const NEVER_USES: Record<string, string[]> = {
  mcp: ["core", "runtime"],
  hosts: ["runtime", "mcp"],
  storage: ["mcp"],
};

const topOf = (path: string) => path.split("/")[0];

/** Static, dynamic and type-only imports alike. */
function importsOf(file: string, source: string): string[] {
  return ts
    .preProcessFile(source)
    .importedFiles.map(({ fileName }) =>
      fileName.startsWith(".") ? posix.join(posix.dirname(file), fileName) : `package:${fileName}`,
    );
}

function edgesOf(sources: Sources): [from: string, to: string][] {
  return [...sources].flatMap(([file, source]) =>
    importsOf(file, source)
      .filter((used) => sources.has(used))
      .map((used): [string, string] => [file, used]),
  );
}

function circles(edges: [string, string][]): string[] {
  const found = new Set<string>();
  const done = new Set<string>();
  const visit = (path: string[]) => {
    const node = path.at(-1) as string;
    const start = path.indexOf(node);
    if (start < path.length - 1) return void found.add(path.slice(start).join(" → "));
    if (done.has(node)) return;
    for (const [from, to] of edges) if (from === node) visit([...path, to]);
    done.add(node);
  };
  for (const [from] of edges) visit([from]);
  return [...found];
}

/** A folder may use only itself and the rows above it, so no circle can pass through two folders. */
function tableViolations(sources: Sources): string[] {
  const unlisted = [...sources.keys()].map(posix.dirname).filter((folder) => !TABLE.includes(folder));
  const upward = edgesOf(sources).flatMap(([file, used]) => {
    const [from, to] = [posix.dirname(file), posix.dirname(used)];
    const allowed = TABLE.indexOf(to) <= TABLE.indexOf(from) && !NEVER_USES[topOf(from)]?.includes(topOf(to));
    return allowed || unlisted.includes(from) ? [] : `${file} may not use ${used}`;
  });
  return [...new Set(unlisted.map((folder) => `${folder} is not in the table`)), ...upward];
}

/** The core, and whatever it imports, does no I/O and reads no clock. */
function impurities(sources: Sources): string[] {
  const pure = new Set([...sources.keys()].filter((file) => topOf(file) === "core"));
  const found: string[] = [];
  for (const file of pure) {
    const source = sources.get(file) ?? "";
    if (IMPURE.test(source)) found.push(`${file} reads a clock or the machine`);
    for (const used of importsOf(file, source)) {
      const module = used.replace("package:", "");
      if (sources.has(used)) pure.add(used);
      else if (module.startsWith("node:") && !PURE_MODULES.includes(module))
        found.push(`${file} may not use ${module}`);
    }
  }
  return found;
}

const violations = (sources: Sources) => [
  ...tableViolations(sources),
  ...circles(edgesOf(sources)),
  ...impurities(sources),
];

const SOURCES: Sources = new Map(
  readdirSync(join(ROOT, "src"), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts") && !name.endsWith(".test.ts"))
    .map((name) => [name.replaceAll("\\", "/"), readFileSync(join(ROOT, "src", name), "utf8")]),
);

test("every source file keeps to the table, no import goes in a circle, and the core is pure", () => {
  expect(SOURCES.size).toBeGreaterThan(0);
  expect(violations(SOURCES)).toEqual([]);
});

test("the table lists only folders that exist, and keeps each folder's subfolders together", () => {
  const folders = new Set([...SOURCES.keys()].map(posix.dirname));
  expect(TABLE.filter((folder) => !folders.has(folder))).toEqual([]);
  // Otherwise one folder could use another, and be used by it through a subfolder.
  const parents = TABLE.flatMap((folder) => folder.split("/").map((_, i, parts) => parts.slice(0, i + 1).join("/")));
  const scattered = [...new Set(parents)].filter((parent) => {
    const inside = TABLE.map((folder) => `${folder}/`.startsWith(`${parent}/`));
    return inside.slice(inside.indexOf(true), inside.lastIndexOf(true)).includes(false);
  });
  expect(scattered).toEqual([]);
});

test.each([
  [
    { "core/flows/a.ts": 'import { b } from "../../storage/files/b.ts";', "storage/files/b.ts": "" },
    "core/flows/a.ts may not use storage/files/b.ts",
  ],
  [
    { "core/flows/a.ts": 'await import("../learn/b.ts");', "core/learn/b.ts": "" },
    "core/flows/a.ts may not use core/learn/b.ts",
  ],
  [{ "mcp/a.ts": 'import "../core/json/b.ts";', "core/json/b.ts": "" }, "mcp/a.ts may not use core/json/b.ts"],
  [
    { "util/a.ts": 'import { b } from "./b.ts";', "util/b.ts": 'import type { A } from "./a.ts";' },
    "util/a.ts → util/b.ts → util/a.ts",
  ],
  [{ "core/flows/more/a.ts": "" }, "core/flows/more is not in the table"],
  [{ "core/flows/a.ts": 'import fs from "node:fs";' }, "core/flows/a.ts may not use node:fs"],
  [{ "core/flows/a.ts": "const now = Date.now();" }, "core/flows/a.ts reads a clock or the machine"],
  [
    { "core/flows/a.ts": 'import "../../util/b.ts";', "util/b.ts": "setTimeout(f);" },
    "util/b.ts reads a clock or the machine",
  ],
])("the check catches %j", (files, violation) => {
  expect(violations(new Map(Object.entries(files)))).toEqual([violation]);
});
