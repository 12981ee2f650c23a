// How learning scales with the number of sessions, and how a decision's cost depends on the length of a conversation.
import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Flow } from "../src/core/flows/format.ts";
import { parseFlow } from "../src/core/flows/parse.ts";
import { replaySetup } from "../src/core/replay/setup.ts";
import { simulateStepwise } from "../src/core/replay/simulate.ts";
import type { Episode } from "../src/core/sessions/episode.ts";
import { importSessions } from "../src/storage/importers/sessions.ts";
import { CLUB_TOOLS, club, read, serving } from "../test/support/episodes.ts";
import { ROOT, STRETTO } from "../test/support/programs.ts";
import { machine, markdownTable } from "./support/markdown.ts";
import { median } from "./support/statistics.ts";

const HEAP_MIB = 1024;
const SESSION_COUNTS = [100, 1000, 5000, 50_000];
const CONVERSATIONS = 200;
const RETAIL = join(ROOT, "../shared/corpus/retail");

const folder = mkdtempSync(join(tmpdir(), "stretto-bench-"));
const flowFile = join(folder, "bench.flow.json");
const readFlow = () => parseFlow(readFileSync(flowFile, "utf8"), flowFile);

/** A member, two loans and their books, with about 1 KB in each result. Each session has its own ids. */
function sessionLine(i: number): string {
  const calls: [string, object][] = [
    ["get_member", { member: `m${i}` }],
    ...["a", "b"].map((x): [string, object] => ["get_loan", { loan: `L${i}${x}` }]),
    ...["a", "b"].slice(0, 1 + (i % 2)).map((x): [string, object] => ["get_book", { results: `B${i}${x}` }]),
  ];
  const history = Array.from({ length: 16 }, (_, n) => ({
    on: `2025-01-${10 + n}`,
    note: `entry ${n} of member ${i}`,
  }));
  const turns = calls.flatMap(([name, args], id) => [
    { role: "assistant", tool_calls: [{ id: `c${id}`, function: { name, arguments: JSON.stringify(args) } }] },
    { role: "tool", tool_call_id: `c${id}`, content: JSON.stringify({ ...club(name, args), history }) },
  ]);
  const messages = [
    { role: "user", content: `I am m${i}. What have I borrowed?` },
    ...turns,
    { role: "assistant", content: "Two books." },
  ];
  return `${JSON.stringify({ id: `s${i}`, messages })}\n`;
}

function secondsToLearn(sessions: string, tools: string, ...flags: string[]): number {
  const start = performance.now();
  const args = [
    `--max-old-space-size=${HEAP_MIB}`,
    STRETTO,
    "learn",
    "--sessions",
    sessions,
    "--tools",
    tools,
    "--out",
    flowFile,
    ...flags,
  ];
  execFileSync(process.execPath, args, { stdio: "pipe", env: { ...process.env, STRETTO_HOME: folder } });
  return (performance.now() - start) / 1000;
}

function learning(): string[][] {
  const [sessions, tools] = [join(folder, "sessions.jsonl"), join(folder, "tools.json")];
  writeFileSync(tools, JSON.stringify({ tools: CLUB_TOOLS }));
  let written = 0;
  const seconds = new Map<number, number>();
  for (const count of SESSION_COUNTS) {
    while (written < count) appendFileSync(sessions, sessionLine(written++));
    seconds.set(count, secondsToLearn(sessions, tools));
  }
  return SESSION_COUNTS.filter((count) => seconds.has(count / 10)).map((count) => {
    const [few = 0, many = 0] = [seconds.get(count / 10), seconds.get(count)];
    const name = `Learning ${count.toLocaleString("en-US")} sessions against a tenth of them, under a 1 GB heap`;
    return [name, `${(many / few).toFixed(1)}× (${many.toFixed(1)} s against ${few.toFixed(1)} s)`, "≤ 12×"];
  });
}

/** The same call with all its rounds, early and late in a conversation. */
function deciding(): string[] {
  const flow = readFlow();
  const ms = { 10: [] as number[], 500: [] as number[] };
  for (let conversation = 0; conversation < CONVERSATIONS; conversation++) {
    const { speculator, ask } = serving(flow, CLUB_TOOLS, club, { perSession: Number.POSITIVE_INFINITY });
    for (let calls = 0; calls <= 500; calls++) {
      speculator.hear("user", `Now look at member m${calls}, please.`);
      const start = performance.now();
      ask("get_member", { member: `m${calls}` });
      if (calls === 10 || calls === 500) ms[calls].push(performance.now() - start);
    }
  }
  const [early, late] = [median(ms[10]), median(ms[500])];
  return [
    "A call's decisions after 500 calls against after 10",
    `${(late / early).toFixed(2)}× (${late.toFixed(2)} ms against ${early.toFixed(2)} ms)`,
    "≤ 2×",
  ];
}

function decidingOnMessage(flow: Flow): string[] {
  const sentence = (i: number) =>
    `My name is Ann Lee${i}, my zip is ${10_000 + i}, and I ask about #W${7_000_000 + i}. `;
  const msFor = (chars: number) => {
    const text = Array.from({ length: chars / 50 }, (_, i) => sentence(i))
      .join("")
      .slice(0, chars);
    const { say } = serving(
      flow,
      Object.keys(flow.tools).map((name) => read(name)),
      () => "none",
    );
    const start = performance.now();
    say(text);
    return performance.now() - start;
  };
  const runs = Array.from({ length: CONVERSATIONS / 4 }, () => [msFor(1000), msFor(100_000)]);
  const [short, long] = [0, 1].map((i) => median(runs.map((run) => run[i])));
  return [
    "A decision on a message of 100,000 characters against 1,000",
    `${(long / short).toFixed(1)}× (${long.toFixed(1)} ms against ${short.toFixed(1)} ms)`,
    "≤ 120×",
  ];
}

/** Each step of a replay is one decision, with the parsing of the results that it is the first to see. */
async function retail(): Promise<string[][]> {
  const learn = (...flags: string[]) =>
    secondsToLearn(join(RETAIL, "train.jsonl.gz"), join(RETAIL, "tools.json"), ...flags);
  const withPrompts = learn("--on-prompt");
  const onMessage = decidingOnMessage(readFlow());
  const seconds = learn();
  const episodes: Episode[] = [];
  for await (const { episode } of importSessions([join(RETAIL, "test.jsonl.gz")], { onWarning: console.error }))
    episodes.push(episode);
  const flow = readFlow();
  const { recordings, options } = replaySetup(flow, episodes);
  const ms: number[] = [];
  for (const recording of recordings) {
    const stops = simulateStepwise(recording, flow, options);
    for (let start = performance.now(); !stops.next(undefined).done; start = performance.now())
      ms.push(performance.now() - start);
  }
  const p99 = ms.sort((a, b) => a - b)[Math.floor(0.99 * ms.length)] ?? 0;
  return [
    ["Learning retail's training episodes", `${seconds.toFixed(1)} s`, "< 10 s"],
    [
      "The same with --on-prompt, against without",
      `${(withPrompts / seconds).toFixed(2)}× (${withPrompts.toFixed(1)} s)`,
      "≤ 1.5×",
    ],
    onMessage,
    [
      "A decision in retail: median, 99th percentile",
      `${median(ms).toFixed(2)} ms, ${p99.toFixed(2)} ms`,
      "< 1 ms, < 5 ms",
    ],
  ];
}

try {
  const generated = process.argv[2] === "retail" ? [] : [...learning(), deciding()];
  const rows = [...generated, ...(existsSync(RETAIL) ? await retail() : [])];
  if (!existsSync(RETAIL)) console.error("Skipping retail, since the corpus is not beside this checkout.");
  console.log(`${markdownTable([["Measure", "Result", "Target"], ...rows])}\n\n${machine()}`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
