import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { anyFence } from "../support/fences.ts";
import { ROOT, runNode } from "../support/programs.ts";
import { folderOf } from "../support/sessions.ts";

/** A folder of someone else's, with the package installed. */
function project(files: Record<string, string>): string {
  const folder = folderOf(files);
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/stretto"));
  symlinkSync(join(ROOT, "node_modules/@modelcontextprotocol"), join(folder, "node_modules/@modelcontextprotocol"));
  return folder;
}

test.each(["mcp-client", "ai-sdk"])("examples/%s.mjs runs, and its flow saves turns", async (name) => {
  const { status, stdout, stderr } = await runNode(join(ROOT, `examples/${name}.mjs`), []);
  expect([status, stderr]).toEqual([0, ""]);
  expect(stdout).toMatch(/^Turns without the flow: [45]\nTurns with the flow: 2\n$/);
});

const CONSUMER = `
import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import { type Episode, learn, loadFlow, readSessions, replay, saveFlow, wrapCallTool } from "stretto";
declare const tools: Tool[];
const episodes: Episode[] = [];
const { flow } = await learn(readSessions("logs"), { tools });
await saveFlow("a.flow.json", flow);
const saved: number = (await replay(await loadFlow("a.flow.json"), episodes)).saved;
const session = await wrapCallTool(async (name) => name.length, { tools, flow });
const value: number = (await session.callTool("a")).value;
// @ts-expect-error a flow is not its path
await wrapCallTool(() => saved + value, { tools, flow: "a.flow.json" });
`;

test("the package exports these names and no others, with types that a strict program accepts", async () => {
  const compilerOptions = { strict: true, module: "nodenext", target: "es2022", noEmit: true, skipLibCheck: true };
  const cwd = project({
    "names.mjs": 'console.log(Object.keys(await import("stretto")).join(" "));',
    "use.mts": CONSUMER,
    "tsconfig.json": JSON.stringify({ compilerOptions, files: ["use.mts"] }),
  });
  const { stdout } = await runNode(join(cwd, "names.mjs"), []);
  expect(stdout).toBe("StrettoError learn loadFlow readSessions replay saveFlow wrapCallTool\n");
  const compiled = await runNode(join(ROOT, "node_modules/typescript/bin/tsc"), [], { cwd });
  expect(compiled).toMatchObject({ status: 0, stdout: "" });
});

const fenceIn = (page: string, kind: string) =>
  readFileSync(join(ROOT, page), "utf8").split(`\`\`\`${kind}\n`)[1].split("```")[0];

test("the code in the library's guide, and then in the README, prints what the guide says", async () => {
  const [code, output] = ["js", "text"].map((kind) => fenceIn("docs/guides/library.md", kind));
  // The README takes `tools`, `callTool` and the flow file as given, so they come from the guide.
  const given = code.slice(code.indexOf("const functions"), code.indexOf("// Record"));
  const cwd = project({ "guide.mjs": code, "readme.mjs": given + fenceIn("README.md", "js") });
  for (const file of ["guide.mjs", "readme.mjs"]) {
    const ran = await runNode(join(cwd, file), [], { cwd });
    expect({ ...ran, stdout: anyFence(ran.stdout) }).toEqual({ status: 0, stdout: anyFence(output), stderr: "" });
  }
});
