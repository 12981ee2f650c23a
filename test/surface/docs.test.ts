import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { flagName } from "../../src/util/flag.ts";
import { ROOT } from "../support/programs.ts";
import { headingsOf, PAGES } from "./support/pages.ts";
import { reference } from "./support/reference.ts";
import { COMMANDS, refusalOf, wordsOf } from "./support/tree.ts";

const pageAt = (path: string) => PAGES.find((page) => page.path === path);
const linksOf = (prose: string) =>
  [...prose.replace(/`[^`\n]*`/g, "x").matchAll(/\]\(([^)\s]+)\)/g)].map(([, to]) => to);
const codeOf = (prose: string) => [...prose.matchAll(/`([^`\n]+)`/g)].map(([, code]) => code);

/** As GitHub makes them. */
const anchorOf = (heading: string) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N}_ -]/gu, "")
    .replaceAll(" ", "-");

test("the command reference is current", async () => {
  const [written] = pageAt("docs/reference/commands.md")?.text.split(/(?<=^<!-- .* -->\n\n)/m) ?? [];
  await expect(written + reference()).toMatchFileSnapshot(join(ROOT, "docs/reference/commands.md"));
});

test.each(PAGES)("every link in $path resolves", ({ path, prose }) => {
  const broken = linksOf(prose).filter((link) => {
    if (/^https?:/.test(link)) return false;
    const [file, anchor] = link.split("#");
    const target = file ? join(dirname(path), file) : path;
    if (!existsSync(join(ROOT, target))) return true;
    return anchor && !headingsOf(pageAt(target)?.prose ?? "").some((heading) => anchorOf(heading) === anchor);
  });
  expect(broken).toEqual([]);
});

test("the README links to the manual's index, and the index to every page", () => {
  expect(linksOf(pageAt("README.md")?.prose ?? "")).toContain("docs/README.md");
  const linked = ["README.md", ...linksOf(pageAt("docs/README.md")?.prose ?? "")].map((link) => join("docs", link));
  expect(PAGES.map(({ path }) => path).filter((path) => path.startsWith("docs") && !linked.includes(path))).toEqual([]);
});

test("the README's savings are those of the benchmarks page", () => {
  const figures = [...(pageAt("README.md")?.prose.matchAll(/\| ([\d.]+)% \| ([\d.]+)% \|/g) ?? [])];
  expect(figures.length).toBeGreaterThan(0);
  for (const [, saved, net] of figures) expect(pageAt("docs/benchmarks.md")?.text).toContain(`| ${saved} | ${net} |`);
});

test.each(PAGES)("the commands and flags that the prose of $path names exist", async ({ prose }) => {
  const flags = COMMANDS.flatMap(({ flags = {} }) => Object.entries(flags));
  const known = flags.flatMap(([key, { alias }]) => [flagName(key), alias]);
  const foreign = ["--", "--help", "--version", "--flag", "--install-links", "--update"];
  const unknown: string[] = [];
  for (const code of codeOf(prose)) {
    const flag = /^--[a-z-]*(?=$|[ =])/.exec(code)?.[0];
    if (flag && !known.includes(flag) && !foreign.includes(flag)) unknown.push(flag);
    const words = wordsOf(code.replace(/[[(<].*/, ""));
    const refusal = words && !/^[A-Z]/.test(words[1] ?? "") && (await refusalOf(words));
    if (typeof refusal === "string" && refusal.startsWith("unknown")) unknown.push(`${code}: ${refusal}`);
  }
  expect(unknown).toEqual([]);
});

test("each heading of the troubleshooting page is the text of a message", () => {
  const source = ["src", "scripts"]
    .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((name) => join(folder, String(name))))
    .filter((path) => /(?<!\.test)\.(?:ts|mjs)$/.test(path))
    .map((path) => readFileSync(join(ROOT, path), "utf8").replace(/\\(?=[`'"])/g, ""))
    .join("\n");
  const messages = [...(pageAt("docs/guides/troubleshooting.md")?.prose.matchAll(/^### (.*)$/gm) ?? [])].map(
    ([, text]) => text,
  );
  expect(messages.length).toBeGreaterThan(0);
  // An ellipsis stands for what the message fills in.
  const parts = messages.flatMap((message) => message.replace(/^`|`$/g, "").split("…"));
  expect(parts.filter((part) => !source.includes(part.trim()))).toEqual([]);
});
