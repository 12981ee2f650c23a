import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { afterAll, beforeAll, expect, test } from "vitest";
import { viewsOf } from "../../src/core/results/views.ts";
import { rejectingToolErrors } from "../support/calls.ts";
import { ROOT, scratch } from "../support/programs.ts";

const SERVER = join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
const client = rejectingToolErrors(new Client({ name: "test", version: "1" }));
let root: string;

beforeAll(async () => {
  root = realpathSync(scratch());
  mkdirSync(join(root, "docs"));
  writeFileSync(join(root, "notes - 2 (old).md"), "hello");
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [SERVER, root], stderr: "ignore" }));
});
afterAll(() => client.close());

async function viewsOfCall(name: string, args = {}): Promise<any> {
  const result: any = await client.callTool({ name, arguments: { path: root, ...args } });
  return viewsOf({ text: result.content[0].text, structured: result.structuredContent, failed: false });
}

test.each(["list_directory", "list_directory_with_sizes"])("%s tells files from folders", async (tool) => {
  const { lines, structured } = await viewsOfCall(tool);
  expect(lines.tagged).toEqual({ DIR: ["docs"], FILE: ["notes - 2 (old).md"] });
  expect(structured).toBeUndefined();
});

test("a search gives paths, and an empty one gives none", async () => {
  expect((await viewsOfCall("search_files", { pattern: "*.md" })).lines.paths).toEqual([`${root}/notes - 2 (old).md`]);
  expect((await viewsOfCall("search_files", { pattern: "*.pdf" })).lines.paths).toBeUndefined();
});

test("the other listings give their values", async () => {
  expect((await viewsOfCall("list_allowed_directories")).lines.paths).toEqual([root]);
  expect((await viewsOfCall("directory_tree")).data).toContainEqual({ name: "notes - 2 (old).md", type: "file" });
  expect((await viewsOfCall("get_file_info")).lines.records).toMatchObject([{ isDirectory: "true" }]);
});
