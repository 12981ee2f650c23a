// Session logs written line by line, for what a real proxy would take too long to record.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { appendixText } from "../../../src/core/sessions/appendix.ts";
import { jsonLines } from "../../support/sessions.ts";

export interface Exchange {
  tool: string;
  args: any;
  result: string;
  failed?: boolean;
  lookups?: Exchange[];
}

export interface LogPlan {
  startedUnixMs?: number;
  domain?: string;
  tools?: object[];
  said?: string;
  calls?: Exchange[];
  conversation?: string;
}

const TOOLS = [
  { name: "get_member", description: "One member.", annotations: { readOnlyHint: true } },
  { name: "get_loan", description: "One loan.", annotations: { readOnlyHint: true } },
  { name: "renew_loan", description: "Extends a loan.", annotations: { readOnlyHint: false } },
];

/** A member's visit: the agent reads the member, and then the loan that it names. */
export const visit = (n: number): Exchange[] => [
  { tool: "get_member", args: { id: `M-${n}` }, result: JSON.stringify({ name: `Member ${n}`, loans: [`L-${n}7`] }) },
  { tool: "get_loan", args: { id: `L-${n}7` }, result: JSON.stringify({ title: `Book ${n}`, due: "Friday" }) },
];

export function logLines(
  session: string,
  { startedUnixMs = Date.now(), domain, tools = TOOLS, ...plan }: LogPlan,
): object[] {
  const rpc = (from: string, message: object) => ({ t_ms: 0, from, message: { jsonrpc: "2.0", ...message } });
  return [
    { stretto_mcp_log: 2, session, started_unix_ms: startedUnixMs, server_command: ["library"], domain },
    rpc("client", { id: 0, method: "tools/list" }),
    rpc("server", { id: 0, result: { tools } }),
    ...conversationLines(plan),
  ];
}

/** The calls have the ids `firstId` and up, a second apart. */
export function conversationLines({ said, calls = [], conversation }: LogPlan, firstId = 1): object[] {
  const lines: object[] = [];
  let t_ms = firstId * 1000;
  const add = (from: string, message: object, more?: object) => {
    t_ms += 4;
    lines.push({ t_ms, from, conversation, ...more, message });
  };
  const ask = (id: unknown, { tool, args }: Exchange) => ({
    id,
    method: "tools/call",
    params: { name: tool, arguments: args },
  });
  const answer = (id: unknown, isError = false, ...texts: string[]) => ({
    id,
    result: { isError, content: texts.map((text) => ({ type: "text", text })) },
  });
  if (said !== undefined) add("context", { role: "user", content: said });
  for (const [at, call] of calls.entries()) {
    const id = firstId + at;
    t_ms += 900;
    add("client", ask(id, call));
    add("server", answer(id, call.failed, call.result));
    for (const [n, lookup] of (call.lookups ?? []).entries()) {
      add("proxy", ask(`stretto-${id}-${n}`, lookup), { for: id });
      add("server", answer(`stretto-${id}-${n}`, lookup.failed, lookup.result));
    }
    const delivered = call.lookups?.filter(({ failed }) => !failed).map((call) => ({ call, text: call.result }));
    if (delivered?.length) add("proxy", answer(id, false, call.result, appendixText(delivered)));
  }
  return lines;
}

export function put(home: string, place: string, content: string | Buffer | object[]): string {
  const path = join(home, place);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, Array.isArray(content) ? jsonLines(content) : content);
  return path;
}

export const writeLog = (home: string, id: string, plan: LogPlan) => put(home, `logs/${id}.jsonl`, logLines(id, plan));

/** Sessions `library/s0` and up, the last being the newest. */
export function writeVisits(home: string, count: number): void {
  for (let n = 0; n < count; n++) {
    const startedUnixMs = Date.now() - (count - n) * 60_000;
    writeLog(home, `library/s${n}`, { startedUnixMs, said: `I am M-${n}. When is my book due?`, calls: visit(n) });
  }
}

/** A served session, `library/judged`, with each thing that the side logs can say. */
export function writeJudged(home: string, text = "plain"): void {
  const member = {
    tool: "get_member",
    args: { id: text },
    result: JSON.stringify({ note: text, loans: ["L-17", "L-170"] }),
  };
  const lookups = [
    { tool: "get_loan", args: { id: "L-17" }, result: text },
    { tool: "get_loan", args: { id: "L-170" }, result: "gone", failed: true },
  ];
  const renew = { tool: "renew_loan", args: { id: "L-9" }, result: "Ask the user first.", failed: true };
  writeLog(home, "library/judged", {
    said: text,
    calls: [{ ...member, lookups }, renew, { tool: text, args: {}, result: text }],
  });

  const origins = [{ arg: "id", source: "get_member at $.loans[*]", from_tool: "get_member", from_call: "1" }];
  const evidence = [
    { name: "base rate", weight: -0.5 },
    { name: text, weight: 2 },
  ];
  const offer = { tool: "get_loan", binding: "b", threshold: 0.3, propensity: 1, evidence, origins };
  const made = lookups.map(({ args }, n) => ({
    ...offer,
    arguments: args,
    verdict: "make",
    chance: 0.8,
    request: `"stretto-1-${n}"`,
  }));
  const line = { stretto_flow_log: 1, session: "judged", at_unix_ms: 1, mode: "serve", call: "1", site: "get_member" };
  const decision = { ...line, kind: "decision", decider: "reach", ms: 1 };
  const outcome = { tool: "get_loan", round: 0, chance: 0.8 };
  put(home, "logs/library/judged.flow.jsonl", [
    { ...decision, round: 0, offers: made },
    {
      ...decision,
      round: 1,
      offers: [{ ...offer, verdict: "below-threshold", chance: 0.1 }],
      hand_back: "nothing-chosen",
    },
    {
      ...line,
      kind: "run",
      rounds: 2,
      held_ms: 9,
      lookups: [{ ...outcome, request: made[1].request, delivered: false, why: "failed" }],
    },
  ]);
  put(home, "logs/library/judged.confirm.jsonl", [
    {
      ...{ stretto_confirm_log: 1, session: "judged", at_unix_ms: 1, id: 2, mode: "enforce", ms: 5 },
      ...{
        tool: renew.tool,
        arguments: renew.args,
        word_list: "no-assent",
        probability: 0.1,
        threshold: 0.5,
        outcome: "refused",
      },
      flagged: [{ argument: "id", value: "L-9", named: [text] }],
    },
  ]);
}
