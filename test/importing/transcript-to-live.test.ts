import { realpathSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, test } from "vitest";
import { rejectingToolErrors } from "../support/calls.ts";
import { PROXY, ROOT, stretto } from "../support/programs.ts";
import { folderOf, jsonLines } from "../support/sessions.ts";

const FILESYSTEM = join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");

async function connect(...args: string[]) {
  const client = rejectingToolErrors(new Client({ name: "claude-code", version: "1" }));
  await client.connect(new StdioClientTransport({ command: process.execPath, args, stderr: "ignore" }));
  return client;
}

test("a flow learned from Claude Code transcripts serves the real filesystem server", async () => {
  const topics = Array.from({ length: 11 }, (_, n) => `topic${n}`);
  const notes = topics.flatMap((topic) =>
    ["a", "b"].map((part) => [`${topic}-${part}.md`, `All about ${topic}${part}`]),
  );
  const root = realpathSync(folderOf(Object.fromEntries(notes)));
  const search = (topic: string) => ({ name: "search_files", arguments: { path: root, pattern: `${topic}-*` } });

  const direct = await connect(FILESYSTEM, root);
  const files: Record<string, string> = { "tools.json": JSON.stringify(await direct.listTools()) };
  for (const topic of topics.slice(1)) {
    const lines: object[] = [];
    const add = (role: string, content: unknown) =>
      lines.push({ type: role, sessionId: topic, message: { role, id: `m${lines.length}`, content } });
    // Claude Code keeps a result's structured content, and not its text.
    const use = async (call: { name: string; arguments: Record<string, string> }) => {
      const [id, { structuredContent }] = [`t${lines.length}`, await direct.callTool(call)];
      add("assistant", [{ type: "tool_use", id, name: `mcp__files__${call.name}`, input: call.arguments }]);
      add("user", [{ type: "tool_result", tool_use_id: id, content: JSON.stringify(structuredContent) }]);
      return (structuredContent as { content: string }).content;
    };
    add("assistant", [{ type: "tool_use", id: "own", name: "Bash", input: { command: "date" } }]);
    for (const path of (await use(search(topic))).split("\n"))
      await use({ name: "read_text_file", arguments: { path } });
    files[`projects/${topic}.jsonl`] = jsonLines(lines);
  }
  await direct.close();

  const cwd = folderOf(files);
  const learning = "learn --sessions projects --server files --tools tools.json --out a.flow.json";
  expect((await stretto(learning.split(" "), { cwd })).status).toBe(0);
  const flags = ["--flow", join(cwd, "a.flow.json"), "--flow-deadline", "60000"];
  const served = await connect(PROXY, ...flags, "--", process.execPath, FILESYSTEM, root);
  await served.listTools();
  const shown = JSON.stringify((await served.callTool(search(topics[0]))).structuredContent);
  await served.close();
  expect(shown).toContain("All about topic0a");
  expect(shown).toContain("All about topic0b");
});
