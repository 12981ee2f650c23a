import { type JsonObject, stringifyJson } from "../../../core/json/json.ts";
import type { Call, Episode, Step, ToolResult } from "../../../core/sessions/episode.ts";
import { shownIn } from "../../../core/sessions/episode.ts";
import { head, tail } from "./clip.ts";

/** The most that a request may carry of a conversation. docs/reference/privacy.md promises these. */
export const LIMITS = {
  requestChars: 1000,
  laterMessages: 4,
  messageChars: 600,
  earlierCalls: 16,
  earlierArgumentChars: 160,
  latestCalls: 4,
  resultChars: 1500,
  saidLastChars: 1500,
  repliedChars: 600,
} as const;

/** A conversation so far, oldest first. */
export interface History {
  said: readonly { role: "user" | "assistant"; text: string }[];
  /** The agent's calls, and the lookups that it was given. */
  calls: readonly (Call & { result?: ToolResult })[];
}

/** The most calls that any question or check looks back over. */
export const MAX_CALLS_RECALLED = 64;

/** The part of a history that questions and checks can use, so that a copy at each step of a session stays small. */
export function recent({ said, calls }: History): History {
  const spoken = said.filter(({ text }) => text.trim());
  const users = spoken.filter(({ role }) => role === "user");
  const lastOfAgent = (messages: History["said"]) => messages.findLast(({ role }) => role === "assistant");
  const beforeReply = spoken.slice(0, spoken.findLastIndex(({ role }) => role === "user") + 1);
  const kept = new Set([
    users[0],
    ...users.slice(-LIMITS.laterMessages),
    lastOfAgent(spoken),
    lastOfAgent(beforeReply),
  ]);
  return { said: spoken.filter((message) => kept.has(message)), calls: calls.slice(-MAX_CALLS_RECALLED) };
}

/** The user's latest message, and the agent's last message before it. */
export interface LastMessages {
  agent: string;
  user: string;
}

const textsBy = (speaker: "user" | "assistant", said: History["said"]) =>
  said.filter(({ role, text }) => role === speaker && text.trim()).map(({ text }) => text);

/** The state of a question at a site. What nobody has said is left out. */
export function siteState({ said, calls }: History, goal?: string): JsonObject {
  const [request, ...later] = textsBy("user", said);
  const agentLast = textsBy("assistant", said).at(-1);
  const earlier = calls.slice(-(LIMITS.earlierCalls + LIMITS.latestCalls), -LIMITS.latestCalls);
  return {
    ...(request ? { customer_request: head(request, LIMITS.requestChars) } : {}),
    later_customer_messages: later.slice(-LIMITS.laterMessages).map((text) => head(text, LIMITS.messageChars)),
    ...(agentLast ? { agent_last_message: head(agentLast, LIMITS.messageChars) } : {}),
    earlier_lookups: earlier.map(({ tool, args, result }) => {
      const failed = !result || result.failed;
      return `${tool} ${head(stringifyJson(args), LIMITS.earlierArgumentChars)}${failed ? " (failed)" : ""}`;
    }),
    latest_results: calls.slice(-LIMITS.latestCalls).map(({ tool, args, result }) => {
      return { tool, arguments: args, result: head(result?.text ?? "", LIMITS.resultChars) };
    }),
    ...(goal ? { flow_goal: goal } : {}),
  };
}

/** Undefined until the user has said something. */
export function exchangeOf({ said }: History): LastMessages | undefined {
  const at = said.findLastIndex(({ role, text }) => role === "user" && text.trim());
  const user = said[at]?.text;
  return user ? { agent: textsBy("assistant", said.slice(0, at)).at(-1) ?? "", user } : undefined;
}

/** The state of the confirmation judge's question. */
export function confirmationState({ agent, user }: LastMessages, { tool, args }: Call) {
  return {
    agent_said_last: tail(agent, LIMITS.saidLastChars),
    customer_replied: head(user, LIMITS.repliedChars),
    call: { tool, arguments: args },
  };
}

/** Each step of a recorded episode, with what the proxy would have known just before it. */
export function* stepsWithHistory({ steps }: Episode): Generator<{ step: Step; previous?: Step; history: History }> {
  let history: History = { said: [], calls: [] };
  for (const [index, step] of steps.entries()) {
    yield { step, previous: steps[index - 1], history };
    history = recent({ ...history, calls: [...history.calls, ...shownIn(step)] });
    if (step.kind === "user" || step.kind === "reply") {
      const role = step.kind === "user" ? "user" : "assistant";
      history = recent({ ...history, said: [...history.said, { role, text: step.text }] });
    }
  }
}

/** The recorded calls of the tools that `wanted` picks, each with what came before its turn. */
export function callsWithHistory(episodes: Episode[], wanted: (tool: string) => boolean) {
  return episodes.flatMap((episode) =>
    [...stepsWithHistory(episode)].flatMap(({ step, history }) => {
      const calls = step.kind === "calls" ? step.calls.filter(({ tool }) => wanted(tool)) : [];
      return calls.map((call) => ({ episode: episode.id, call, history }));
    }),
  );
}
