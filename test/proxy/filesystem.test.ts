// The whole loop on a real server, with the official clients as hosts.
import { mkdirSync, readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client as SecondClient } from "@modelcontextprotocol/client";
import { StdioClientTransport as SecondStdio } from "@modelcontextprotocol/client/stdio";
import { Client as FirstClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as FirstStdio } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, test } from "vitest";
import { APPENDIX_KEY } from "../../src/core/sessions/appendix.ts";
import { rejectingToolErrors } from "../support/calls.ts";
import { anyFence, fenced } from "../support/fences.ts";
import { PROXY, ROOT, scratch, stretto } from "../support/programs.ts";

const SERVER = join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
const TOPICS = ["apples", "birds", "clouds", "dunes", "engines", "ferns", "glaciers"];
const NOTES = ["first", "second draft", "thïrd"];
const contentOf = (topic: string, note: string) => `The "${note}" note on ${topic}.\nIt has two lines.\n`;

function makeNotes(): string {
  const root = realpathSync(scratch());
  for (const topic of TOPICS) {
    mkdirSync(join(root, topic));
    for (const note of NOTES) writeFileSync(join(root, topic, `${note}.md`), contentOf(topic, note));
  }
  writeFileSync(join(root, "glaciers/.private.md"), "hidden words");
  return root;
}

function snapshot(root: string) {
  const paths = readdirSync(root, { recursive: true, encoding: "utf8" }).map((name) => join(root, name));
  return paths.map((path) => [path, statSync(path).mtimeMs, statSync(path).isFile() && readFileSync(path, "utf8")]);
}

test.each([
  ["1.x", FirstClient, FirstStdio],
  ["2.x", SecondClient, SecondStdio],
])("search, then read each hit: recorded, learned and served to the SDK %s client", async (_, Client: any, Stdio) => {
  const [root, logs, flow] = [makeNotes(), scratch(), join(scratch(), "notes.flow.json")];
  const before = snapshot(root);
  async function connect(...flags: string[]) {
    const client = rejectingToolErrors(new Client({ name: "claude-code", version: "1" }));
    const args = [PROXY, ...flags, "--", process.execPath, SERVER, root];
    await client.connect(new Stdio({ command: process.execPath, args, stderr: "ignore" }));
    // From here on the client checks every result against its tool's output schema.
    await client.listTools();
    return client;
  }
  const search = (topic: string) => ({ name: "search_files", arguments: { path: join(root, topic), pattern: "*.md" } });

  const recording = await connect("--record", logs);
  for (const topic of TOPICS.slice(0, -1)) {
    const _meta = { threadId: topic };
    const hits = await recording.callTool({ ...search(topic), _meta });
    for (const path of hits.content[0].text.split("\n"))
      await recording.callTool({ name: "read_text_file", arguments: { path }, _meta });
  }
  const unserved = await recording.callTool(search("glaciers"));
  await recording.close();
  expect(await stretto(["learn", "--sessions", logs, "--out", flow])).toMatchObject({ status: 0 });

  const serving = await connect("--flow", flow, "--flow-deadline", "60000");
  const { content, structuredContent } = await serving.callTool(search("glaciers"));
  await serving.close();
  expect(content).toEqual([unserved.content[0], { type: "text", text: expect.any(String) }]);
  expect(structuredContent).toEqual({ ...unserved.structuredContent, [APPENDIX_KEY]: content[1].text });
  for (const note of NOTES) {
    const heading = `read_text_file ${JSON.stringify({ path: join(root, "glaciers", `${note}.md`) })}:`;
    expect(anyFence(content[1].text)).toContain(`${heading}\n${fenced(contentOf("glaciers", note))}`);
  }
  expect(content[0].text).toContain(".private.md");
  expect(content[1].text).not.toContain("hidden words");
  expect(snapshot(root)).toEqual(before);
});
