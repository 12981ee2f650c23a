// Runs each page's sh fences, in order, as a reader would: in a home whose host has the demo's shop, wrapped and recorded.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { delimiter, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { shellWord } from "../../src/util/text.ts";
import { startStandIn } from "../oracle/stand-in.ts";
import { anyFence } from "../support/fences.ts";
import { ROOT, scratch, stretto } from "../support/programs.ts";
import { folderOf } from "../support/sessions.ts";
import { PAGES } from "./support/pages.ts";
import { refusalOf, wordsOf } from "./support/tree.ts";

const SCRIPTS = Object.keys(JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).scripts);
const node = (path: string) => [process.execPath, join(ROOT, path)].map(shellWord).join(" ");

/** Why a line is only parsed, if it is. */
function whyNotRun(page: string, line: string): string | undefined {
  if (page === "docs/reference/commands.md") return "its files are made up";
  if (/^(?:npm|git|cd|\.ci\/run)\b/.test(line)) return "it builds or installs the package";
  if (/https?:\/\/(?!127\.0\.0\.1)/.test(line)) return "it names another host";
  return /^stretto-(?:console|proxy)\b.*(?<!&)$/.test(line) ? "it runs until it is stopped" : undefined;
}

/** The programs as they would be installed. Every question gets a yes, and `npx` finds only the tests' own servers. */
const PROGRAMS = {
  stretto: `echo y | ${node("dist/stretto.js")} "$@"`,
  "stretto-proxy": `exec ${node("dist/stretto-proxy.js")} "$@"`,
  npx: `package=$2; shift 2; exec ${node("node_modules")}/"$package"/dist/index.js "$@"`,
};

const demoData = join(scratch(), "data");
let demo: Awaited<ReturnType<typeof stretto>>;
beforeAll(async () => {
  demo = await stretto(["demo", "--keep", demoData]);
  expect(demo.status).toBe(0);
});

test("the README's result is one that the demo prints", () => {
  const [, shown] = readFileSync(join(ROOT, "README.md"), "utf8").match(/^```text\n(.*?)^```$/ms) ?? [];
  expect(shown).toContain("Also looked up");
  expect(anyFence(demo.stdout.replace(/^ +/gm, ""))).toContain(anyFence(shown));
});

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

async function runScript(lines: string[]): Promise<{ status: number; output: string }> {
  const shop = { command: process.execPath, args: [join(ROOT, "dist/stretto-demo-shop.js")] };
  const shims = Object.entries(PROGRAMS).map(([name, body]) => [`bin/${name}`, `#!/bin/sh\n${body}\n`]);
  const home = folderOf({ ".claude.json": JSON.stringify({ mcpServers: { shop } }), ...Object.fromEntries(shims) });
  for (const [name] of shims) chmodSync(join(home, name), 0o700);
  cpSync(demoData, join(home, ".stretto"), { recursive: true });
  const model = await startStandIn();
  const port = await freePort();
  const script = ["set -ex", "stretto wrap", ...lines, "wait"].join("\n").replace(/(?<=127\.0\.0\.1:)\d+/g, `${port}`);
  const env = { ...process.env, ...model.env, HOME: home, PATH: join(home, "bin") + delimiter + process.env.PATH };
  // A line that fails must not leave an earlier one running.
  const child = spawn("bash", ["-c", `exec 2>&1; trap 'kill $(jobs -p) 2>&- || :' EXIT\n${script}`], {
    cwd: home,
    env,
  });
  const [output, [status]] = await Promise.all([child.stdout.toArray(), once(child, "exit")]);
  await model.close();
  return { status, output: output.join("") };
}

describe.each(PAGES.filter(({ shell }) => shell.length > 0))("$path", ({ path, shell }) => {
  const parsed = shell.flatMap((line) => {
    const why = whyNotRun(path, line);
    return why ? { line, why } : [];
  });
  test.each(parsed)("only parsed, since $why: $line", async ({ line }) => {
    const words = wordsOf(line);
    const scripts = [...line.matchAll(/npm run (\S+)/g)].map(([, name]) => name);
    expect(SCRIPTS).toEqual(expect.arrayContaining(scripts));
    if (words) expect(await refusalOf(words)).toBeUndefined();
    else expect(line).toMatch(/^(?:npm (?:run|start|test|install|pack)|git clone|cd |\.ci\/run)/);
  });

  const lines = shell.filter((line) => !whyNotRun(path, line));
  if (lines.length === 0) return;
  test(`run: ${lines.map((line) => line.split(" ", 2).join(" ")).join("; ")}`, async () => {
    const { status, output } = await runScript(lines);
    expect(status, output).toBe(0);
  });
});
