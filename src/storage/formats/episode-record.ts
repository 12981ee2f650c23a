import { type JsonObject, parseJson, stringifyJson } from "../../core/json/json.ts";
import { appendixText } from "../../core/sessions/appendix.ts";
import type { AgentCall, Episode, Lookup, Step } from "../../core/sessions/episode.ts";

/** An episode as one line of a file of episodes: OpenAI chat messages, with what else is known of it. */
export function episodeRecord({ steps, tools, id, task, domain, agent, reward, split }: Episode): JsonObject {
  const known = Object.entries({ id, task, domain, agent, reward, split });
  return {
    ...Object.fromEntries(known.flatMap(([key, value]) => (value === undefined ? [] : [[key, value]]))),
    ...(tools && { tools: parseJson(JSON.stringify(tools)) }),
    messages: steps.flatMap(messagesOf),
  };
}

function messagesOf(step: Step, turn: number): JsonObject[] {
  if (step.kind === "gap") return [{ role: "gap", ...(step.cause && { type: step.cause }) }];
  if (step.kind === "user") return [{ role: "user", content: withLookups(step.text, step.lookups) }];
  if (step.kind === "reply") return [{ role: "assistant", content: step.text }];
  const idOf = (index: number) => `call_${turn}_${index}`;
  const requests = step.calls.map(({ tool, args }, index) => ({
    id: idOf(index),
    type: "function",
    function: { name: tool, arguments: stringifyJson(args) },
  }));
  const answers = step.calls.flatMap((call, index) => answerOf(call, idOf(index)));
  return [{ role: "assistant", content: step.text ?? null, tool_calls: requests }, ...answers];
}

function withLookups(text: string, lookups: Lookup[] = []): string {
  const delivered = lookups.flatMap((call) => (call.delivered && call.result ? { call, text: call.result.text } : []));
  return delivered.length > 0 ? `${text}\n${appendixText(delivered)}` : text;
}

function answerOf({ result, lookups }: AgentCall, id: string): JsonObject[] {
  if (!result) return [];
  const content = withLookups(result.text, lookups);
  return [{ role: "tool", tool_call_id: id, content, ...(result.failed && { is_error: true }) }];
}
