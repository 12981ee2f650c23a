// A lending library's sessions, as episodes: the agent reads a member, then each loan, and now and then a branch.

import type { Flow } from "../../src/core/flows/format.ts";
import { learnFlow } from "../../src/core/learn/learn.ts";
import { type AgentCall, callsOf, type Episode, type Step } from "../../src/core/sessions/episode.ts";
import { seededRandom } from "../../src/util/random.ts";

const tool = (name: string, arg: string, readOnlyHint = true) => ({
  name,
  annotations: { readOnlyHint },
  inputSchema: { type: "object", properties: { [arg]: { type: "string" } }, required: [arg] },
});

export const TOOLS = [
  tool("find_member", "email"),
  tool("get_member", "member_id"),
  tool("get_loan", "loan_id"),
  tool("get_branch", "branch_id"),
  tool("renew_loan", "loan_id", false),
];

export const call = (tool: string, args: AgentCall["args"], data: unknown, failed = false): AgentCall => ({
  tool,
  args,
  result: { text: JSON.stringify(data), failed },
});

export interface Habits {
  /** The chance that the agent reads the member's loans, and the member's branch. */
  loans?: number;
  branch?: number;
  /** What the server calls the list of loans. */
  field?: string;
}

export function visit(n: number, { loans = 1, branch = 0, field = "loans" }: Habits = {}): Episode {
  const random = seededRandom(n);
  const member = `M-${1000 + n}`;
  const ids = Array.from({ length: 1 + (n % 3) }, (_, i) => `L-${1000 + n}-${i}`);
  const calls = [
    call("find_member", { email: `reader${n}@example.org` }, { member_id: member }),
    call("get_member", { member_id: member }, { [field]: ids, branch: `B-${1000 + n}` }),
    ...(random() < loans ? ids.map((loan_id) => call("get_loan", { loan_id }, { days_left: 3 })) : []),
    ...(random() < branch ? [call("get_branch", { branch_id: `B-${1000 + n}` }, { open: true })] : []),
    call("renew_loan", { loan_id: ids[0] }, { renewed: true }),
  ];
  const steps: Step[] = [
    { kind: "user", text: `Please renew my oldest book. I am reader${n}@example.org` },
    ...calls.map((one): Step => ({ kind: "calls", calls: [one] })),
    { kind: "reply", text: "It is renewed." },
  ];
  return { id: `visit-${n}`, steps, tools: TOOLS };
}

export const visits = (from: number, count: number, habits?: Habits) =>
  Array.from({ length: count }, (_, i) => visit(from + i, habits));

/** As it would be read back from its file. */
export const flowOf = (episodes: Episode[]): Flow =>
  JSON.parse(JSON.stringify(learnFlow(episodes, { tools: TOOLS }).flow));

export function edited(flow: Flow, edit: (flow: Flow) => unknown): Flow {
  const copy = structuredClone(flow);
  edit(copy);
  return copy;
}

/** A lookup of the member's branch, with counts and weights that agree on this chance. */
export function branchLookup({ shared_weights }: Flow, chance: number) {
  const made = chance > 0.3 ? 20 : 0;
  const muted = Object.values(shared_weights).flatMap((shared) => Object.keys(shared).map((fact) => [fact, 0]));
  const weights = { ...Object.fromEntries(muted), "base-rate": Math.log(chance / (1 - chance)) };
  const scoring = () => ({ offered: 20, made, used: Math.round(made * chance), chance, weights: { ...weights } });
  return {
    tool: "get_branch",
    args: { branch_id: { path: "$.branch" } },
    sessions: 4,
    tasks: 4,
    result_chars: 13,
    picks: {},
    with_conversation: scoring(),
    without_conversation: scoring(),
  };
}

/** The same visit, with the loans looked up along with the member. */
export function served(episode: Episode, { repeats = false, fails = false } = {}): Episode {
  const loans = callsOf(episode).filter(({ tool }) => tool === "get_loan");
  const lookups = loans.map((loan) => ({
    ...loan,
    result: fails ? { text: "{}", failed: true } : loan.result,
    delivered: !fails,
  }));
  const steps = episode.steps.flatMap((step): Step[] => {
    if (step.kind !== "calls") return [step];
    const [only] = step.calls;
    if (only.tool === "get_member") return [{ ...step, calls: [{ ...only, lookups }] }];
    return only.tool !== "get_loan" || repeats || fails ? [step] : [];
  });
  return { ...episode, steps, mode: "serve" };
}
