import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { VERSION } from "../../src/util/version.ts";
import { ROOT, runNode, STRETTO, stretto } from "../support/programs.ts";
import { COMMANDS, PROGRAMS, refusalOf, wordsOf } from "./support/tree.ts";

const run = (line: string) => {
  const [program, ...args] = line.split(" ");
  return runNode(join(ROOT, `dist/${program}.js`), args);
};

// Users' scripts and hosts' configs hold these. A line may be added (with --update); none may go or change.
test("every command keeps its arguments and flags", async () => {
  const lines = COMMANDS.flatMap(({ typed, operands = [], flags = {} }) => [
    [typed, ...operands.map(({ name }) => name)].join(" "),
    ...Object.values(flags).map((flag) => {
      const { choices, takes, fallback, required } = flag;
      const listed = choices && takes !== choices.join("|") && choices.join("|");
      const facts = [listed, required && "required", fallback !== undefined && `= ${fallback}`];
      return [typed, flag.usage, ...facts.filter(Boolean)].join(" ");
    }),
  ]);
  await expect(`${lines.sort().join("\n")}\n`).toMatchFileSnapshot("pins/flags.txt");
});

test("a flag takes the same kind of value wherever it is", () => {
  const kinds = new Map<string, Set<string | undefined>>();
  for (const [key, { takes }] of COMMANDS.flatMap(({ flags = {} }) => Object.entries(flags))) {
    const kind = takes
      ?.replace(/^\[|\]$|\.\.\.$/g, "")
      .replace("DIR", "FILE")
      .replace("|mermaid", "");
    kinds.set(key, new Set([...(kinds.get(key) ?? []), kind]));
  }
  expect([...kinds].filter(([, taken]) => taken.size > 1)).toEqual([]);
});

test("only the commands that print a file for another program lack --json", () => {
  const lacking = COMMANDS.filter(
    ({ typed, hasCommands, flags }) => typed.startsWith("stretto ") && !hasCommands && !flags.json,
  ).map(({ typed }) => typed);
  expect(lacking).toEqual(["stretto init", "stretto completion"]);
});

test.each(COMMANDS.flatMap(({ examples }) => examples))("the example parses: %s", async (example) => {
  expect(await refusalOf(wordsOf(example) ?? ["none"])).toBeUndefined();
});

test("--help lists each command under its task with an example, within 80 columns", async () => {
  const { status, stdout } = await stretto(["--help"]);
  expect(status).toBe(0);
  for (const { name, summary, examples, heading } of PROGRAMS[0].commands ?? []) {
    const group = stdout.split("\n\n").find((block) => block.startsWith(`${heading}:`));
    expect(group?.replace(/ +/g, " ")).toContain(`\n ${name} ${summary}\n $ ${examples[0]}`);
  }
  expect(stdout.split("\n").filter((line) => line.length > 80)).toEqual([]);
});

test("--help loads no command and no library but the parser", () => {
  const loaded = new Set<string>();
  const load = (file: string) => {
    loaded.add(file);
    const { statements } = ts.createSourceFile(file, readFileSync(file, "utf8"), ts.ScriptTarget.Latest);
    for (const { moduleSpecifier } of statements.filter(ts.isImportDeclaration)) {
      const name = (moduleSpecifier as ts.StringLiteral).text;
      if (name.startsWith(".")) load(join(dirname(file), name));
      else expect(name).toMatch(/^node:|^commander$/);
    }
  };
  load(STRETTO);
  expect([...loaded].reduce((size, file) => size + readFileSync(file).length, 0)).toBeLessThan(40_000);
});

test.each(PROGRAMS)("$name answers --version and --help", async ({ name, examples }) => {
  expect(await run(`${name} --version`)).toEqual({ status: 0, stdout: `${VERSION}\n`, stderr: "" });
  expect(await run(`${name} -h`)).toEqual({ status: 0, stdout: expect.stringContaining(examples[0]), stderr: "" });
});

test.each(["stretto help hook install", "stretto hook install --help"])("%s needs no --host", async (line) => {
  expect(await run(line)).toMatchObject({ status: 0, stdout: expect.stringContaining("--host HOST") });
});

test.each([
  ["stretto lern", 'stretto: unknown command "lern". Did you mean learn?'],
  ["stretto help show", 'stretto: unknown command "show". Did you mean flow-show?'],
  ["stretto hook instal", "Did you mean install?"],
  ["stretto zzzzzz", "See stretto --help."],
  ["stretto --versoin", "Did you mean --version?"],
  ["stretto prune --older-then 3", "stretto: unknown option --older-then. Did you mean --older-than?"],
  ["stretto wrap --flow-shadow", "Did you mean --shadow?"],
  ["stretto learn shop --out --json", "--out needs a value. Write --out FILE."],
  ["stretto prune", "'--older-than' not specified. See stretto prune --help."],
  ["stretto replay --flow-threshold 30", 'stretto: --flow-threshold cannot be "30". Give a number from 0 to 1.'],
  ["stretto-proxy --flow-threshold 30", 'stretto-proxy: --flow-threshold cannot be "30". Give a number from 0 to 1.'],
  ["stretto-console --readonly", "stretto-console: unknown option --readonly. Did you mean --read-only?"],
  ["stretto learn shop --json=yes", "--json takes no value. See stretto learn --help."],
  ["stretto flow-show --format html", '--format cannot be "html". Give one of text, markdown, mermaid.'],
  ["stretto ask a --oracle-budget -1", '--budget cannot be "-1". Give a number of 0 or more.'],
  ["stretto wrap --shadow --holdout 0.1", "option '--holdout' cannot be used with option '--shadow'."],
  ["stretto", "Usage: stretto"],
])("%s is bad usage", async (line, message) => {
  expect(await run(line)).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
});
