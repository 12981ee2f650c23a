// Counts each sample file's turns and calls without our readers, and holds `stretto phase0` to those counts.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { sharedPath, stretto } from "../support/programs.ts";

const samples = sharedPath("samples");

const lines = (text: string): any[] =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

function chat(conversations: any[][]) {
  const turns = conversations.flat().filter(({ role }) => role === "assistant");
  return {
    sessions: conversations.length,
    turns: turns.length,
    calls: turns.flatMap((turn) => turn.tool_calls ?? []).length,
  };
}

function claudeCode(text: string) {
  const messages = lines(text).flatMap((line) => (line.type === "assistant" ? line.message : []));
  const calls = messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool_use");
  return { sessions: 1, turns: new Set(messages.map(({ id }) => id)).size, calls: calls.length };
}

const spans = (request: string) => (text: string) => {
  const named = (name: string) => text.match(new RegExp(`"(?:name|operationName)": ?"${name}`, "g"))?.length;
  return { sessions: 1, turns: named(request), calls: named("execute_tool ") };
};

const COUNTS: [file: string, format: string, count: (text: string) => object][] = [
  ["claude-code.session.jsonl", "claude-code", claudeCode],
  ["claude-code.subagent-parallel.jsonl", "claude-code", claudeCode],
  ["openai-chat.airline.gpt-4o.json", "messages", (text) => chat([JSON.parse(text)])],
  ["otel-genai.any-agent.json", "span-dump", spans("call_llm ")],
  ["otel-genai.jaeger.json", "jaeger", spans("openai.chat")],
  ["otel-genai.otlp-tempo.json", "otlp", spans("openai.chat")],
  ["real-servers.jsonl.gz", "episodes", (text) => chat(lines(text).map(({ messages }) => messages))],
  ["tau1-results.airline.gpt-4o.json", "tau-bench", (text) => chat(JSON.parse(text).map(({ traj }: any) => traj))],
  [
    "tau2-results.airline.gpt-4.1.json",
    "tau2-bench",
    // A message that a model wrote has its token usage. The benchmark's fixed greeting has none.
    (text) => chat(JSON.parse(text).simulations.map(({ messages }: any) => messages.filter(({ usage }: any) => usage))),
  ],
];

test.skipIf(!samples).each(COUNTS)("phase0 counts %s", async (file, format, count) => {
  const path = join(samples as string, file);
  const bytes = readFileSync(path);
  const { status, stdout, stderr } = await stretto(["phase0", "--sessions", path, "--json"]);
  expect([status, stderr.includes("warning")]).toEqual([0, false]);
  const report = JSON.parse(stdout);
  expect(report).toMatchObject(count((file.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString()));
  expect(Object.keys(report.formats)).toEqual([format]);
});
