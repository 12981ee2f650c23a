import { sumOf } from "../../../util/collections.ts";
import { appendixText } from "../../sessions/appendix.ts";
import { type AgentCall, callKey, callsOf, countTurns, type Episode, lookupsIn } from "../../sessions/episode.ts";
import { readVoucher } from "../../sessions/tool.ts";
import { deliveriesOf } from "../deliveries.ts";

export const CHARS_PER_TOKEN = 4;

/** What one conversation used. It holds no recorded text. */
export type Usage = ReturnType<typeof usageOf>;

export function usageOf(episode: Episode) {
  const calls = callsOf(episode);
  const reads = new Set([
    ...(episode.tools ?? []).filter((tool) => readVoucher(tool, false)).map(({ name }) => name),
    ...episode.steps.flatMap(lookupsIn).map(({ tool }) => tool),
  ]);
  const lookups = deliveriesOf(episode, (tool) => reads.has(tool));
  const contexts = contextSizes(episode);
  return {
    mode: episode.mode ?? (lookups.length > 0 ? "serve" : "record"),
    domain: episode.domain,
    holdoutShare: episode.holdoutShare,
    /** Without the conversation, a turn in which the agent only replies leaves no trace. */
    repliesSeen: episode.steps.some(({ kind }) => kind === "reply"),
    turns: countTurns(episode),
    toolCalls: calls.length,
    lookups: lookups.length,
    delivered: lookups.filter(({ delivered }) => delivered).length,
    repeated: lookups.filter(({ repeated }) => repeated).length,
    deliveredTokens:
      sumOf([...calls, ...episode.steps.filter((step) => step.kind === "user")], appendedChars) / CHARS_PER_TOKEN,
    /** How many times the model read its context, and the tokens of the session that it read in all. */
    readings: contexts.length,
    tokens: sumOf(contexts, Number) / CHARS_PER_TOKEN,
  };
}

/** The characters that the model reads at each of its turns: the tool list, and all that came before. */
function contextSizes({ steps, tools }: Episode): number[] {
  const sizes: number[] = [];
  let chars = tools ? JSON.stringify(tools).length : 0;
  for (const step of steps) {
    if (step.kind === "gap") continue;
    if (step.kind !== "user") sizes.push(chars);
    chars += step.text?.length ?? 0;
    if (step.kind === "user") chars += appendedChars(step);
    if (step.kind !== "calls") continue;
    chars += sumOf(step.calls, (call) => callKey(call).length + (call.result?.text.length ?? 0) + appendedChars(call));
  }
  // The last results were read by a reply that we did not see. Without it, their lookups would look free.
  const last = steps.findLast((step) => step.kind !== "gap" && (step.kind !== "user" || step.id !== undefined));
  if (last && last.kind !== "reply") sizes.push(chars);
  return sizes;
}

function appendedChars({ lookups = [] }: Pick<AgentCall, "lookups">): number {
  const delivered = lookups.filter((lookup) => lookup.delivered);
  return delivered.length && appendixText(delivered.map((call) => ({ call, text: call.result?.text ?? "" }))).length;
}
