// A conversation as a provider sees it: requests, each of which reads all that came before.
import { sumOf } from "../../util/collections.ts";
import { APPENDIX_MARKER, appendixEntry } from "../sessions/appendix.ts";
import {
  type AgentCall,
  type Call,
  callKey,
  type Episode,
  exchangesIn,
  type Step,
  type TokenCounts,
  type TurnUsage,
} from "../sessions/episode.ts";
import { ASSUMED_CALL_MS, UNNAMED } from "./pricing.ts";

/** Data takes more tokens than prose of the same length. */
const CHARS_PER_TOKEN = { prose: 4, data: 2.5 };
/** A longer pause before a call was spent waiting for a person, not for the model. */
export const MAX_TURN_MS = 30_000;

/** How a token that does not come from the cache may be billed. */
export const FRESH_CLASSES = ["input", "cacheWrite", "cacheWriteHour"] as const;

export interface Turn {
  /** Its place in the episode's steps. A turn that left no step has the place of the next, less a half. */
  step: number;
  model: string;
  /** The tokens that it read. Where the episode has no counts at all, the system prompt is still to be added. */
  context: number;
  lacksPrompt: boolean;
  /** Those of them that came from the cache. */
  cached: number;
  /** Whether the cache held the conversation so far. */
  warm: boolean;
  /** The share of the rest that is billed in each way. */
  fresh: Record<(typeof FRESH_CLASSES)[number], number>;
  output: number;
  /** The provider counted its tokens, and those of them that came from the cache. */
  counted: boolean;
  /** The model has lost the results from before this turn. */
  afterReset: boolean;
  /** The model's own time, where it is known. */
  ms?: number;
  /** How long the agent then waited for its tools. */
  waitMs: number;
}

export const dataTokens = (chars = 0): number => chars / CHARS_PER_TOKEN.data;
export const proseTokens = (text = ""): number => text.length / CHARS_PER_TOKEN.prose;
export const callTokens = (call: Call): number => dataTokens(callKey(call).length);
export const MARKER_TOKENS = proseTokens(APPENDIX_MARKER);

/** A lookup's part of the block, with its heading and its fence. */
export const entryTokens = (call: Call, resultChars: number): number =>
  dataTokens(appendixEntry(call, "").length + resultChars);

/** The lookups that were delivered on a result or a message. */
export function appendedTokens({ lookups = [] }: Pick<AgentCall, "lookups">): number {
  const delivered = lookups.filter((lookup) => lookup.delivered);
  return delivered.length && MARKER_TOKENS + sumOf(delivered, (it) => entryTokens(it, it.result?.text.length ?? 0));
}

/** Takes the provider's counts where the episode has them, and estimates the rest from the text. */
export function turnsOf(episode: Episode): Turn[] {
  const estimates = estimatesOf(episode);
  const first = estimates.find(({ usage }) => usage?.tokens);
  // What the model read beyond the text that we hold: the system prompt, and other tools' results.
  const unseenAtStart = first?.usage?.tokens ? Math.max(0, first.usage.tokens.input - first.context) : 0;
  const showsCache = estimates.some(
    ({ usage }) => (usage?.tokens?.cacheRead ?? usage?.tokens?.cacheWrite) !== undefined,
  );
  let [unseen, latest, last] = [unseenAtStart, first?.usage, 0];
  return estimates.map((turn): Turn => {
    const { usage, opening, step, afterReset, ms, waitMs } = turn;
    const counts = usage?.tokens;
    if (afterReset) unseen = unseenAtStart;
    if (counts) [unseen, latest] = [counts.input - turn.context, usage];
    const context = Math.max(0, turn.context + unseen);
    // Conversations share their opening, so even the first turn finds that in the cache.
    const cacheable = Math.min(context, opening === undefined ? last : opening + unseenAtStart);
    // Some tracers leave out a count of zero.
    const read = counts && (counts.cacheRead ?? (showsCache ? 0 : undefined));
    const cached = Math.min(context, read ?? (isUncached(latest?.tokens) ? 0 : cacheable));
    last = context;
    return {
      step,
      afterReset,
      ms,
      waitMs,
      model: usage?.model ?? latest?.model ?? episode.agent ?? UNNAMED,
      context,
      lacksPrompt: !first,
      cached,
      warm: cached >= 0.9 * cacheable && !isUncached(latest?.tokens),
      fresh: freshSharesOf(latest?.tokens),
      // Some hosts note the count before the reply has ended.
      output: Math.max(turn.output, counts?.output ?? 0),
      counted: read !== undefined,
    };
  });
}

const isUncached = (counts?: TokenCounts): boolean => counts?.cacheRead === 0 && !counts.cacheWrite;

function freshSharesOf(counts?: TokenCounts): Turn["fresh"] {
  if (counts?.cacheWrite === 0 || isUncached(counts)) return { input: 1, cacheWrite: 0, cacheWriteHour: 0 };
  if (!counts?.cacheWrite) return { input: 0, cacheWrite: 1, cacheWriteHour: 0 };
  const { input, cacheRead = 0, cacheWrite, cacheWriteHour = 0 } = counts;
  const [all, hour] = [Math.max(input - cacheRead, cacheWrite), Math.min(cacheWriteHour, cacheWrite)];
  return { input: 1 - cacheWrite / all, cacheWrite: (cacheWrite - hour) / all, cacheWriteHour: hour / all };
}

interface Estimate extends Pick<Turn, "step" | "context" | "output" | "afterReset" | "ms" | "waitMs"> {
  usage?: TurnUsage;
  /** On the first turn, and the first after a reset: the tokens of the tool list. */
  opening?: number;
}

function estimatesOf({ steps, tools }: Episode): Estimate[] {
  const opening = proseTokens(tools && JSON.stringify(tools));
  const turns: Estimate[] = [];
  let [context, afterReset] = [opening, false];
  const add = (step: number, turn: Partial<Estimate>) => {
    const isFirst = afterReset || turns.length === 0;
    turns.push({ step, context, output: 0, waitMs: 0, afterReset, opening: isFirst ? opening : undefined, ...turn });
    afterReset = false;
  };
  for (const [index, step] of steps.entries()) {
    if (step.kind === "gap") {
      if (step.cause === "reset") [context, afterReset] = [opening, true];
    } else if (step.kind === "user") {
      context += proseTokens(step.text) + appendedTokens(step);
    } else {
      const calls = step.kind === "calls" ? step.calls : [];
      const output = proseTokens(step.text) + sumOf(calls, callTokens);
      const { usage } = step;
      for (const other of usage?.earlier ?? []) add(index - 0.5, { usage: other });
      const ms = usage?.ms ?? (usage?.earlier ? undefined : pauseBefore(step, steps[index - 1]));
      add(index, { usage, output, ms, waitMs: waitIn(step) });
      context += output + sumOf(calls, (call) => dataTokens(call.result?.text.length) + appendedTokens(call));
    }
  }
  // The last results were read by a reply that we did not see. Without it, their lookups would look free.
  const last = steps.findLast((step) => step.kind !== "gap" && (step.kind !== "user" || step.id !== undefined));
  if (last && last.kind !== "reply") add(steps.length - 0.5, {});
  return turns;
}

/** From the first call of a step to its last answer, lookups included. */
function spanOf(step: Step | undefined): { from: number; to: number } | undefined {
  let [from, to] = [Infinity, -Infinity];
  for (const { sentMs, answeredMs } of step ? exchangesIn(step) : []) {
    [from, to] = [Math.min(from, sentMs ?? Infinity), Math.max(to, answeredMs ?? -Infinity)];
  }
  return from <= to ? { from, to } : undefined;
}

/** Between one turn's results and the next turn's calls, the model was at work. */
function pauseBefore(step: Step, before: Step | undefined): number | undefined {
  const [previous, own] = [before?.kind === "calls" ? spanOf(before) : undefined, spanOf(step)];
  const ms = previous && own && own.from - previous.to;
  return ms !== undefined && ms >= 0 && ms <= MAX_TURN_MS ? ms : undefined;
}

function waitIn(step: Step): number {
  const span = spanOf(step);
  return span ? span.to - span.from : step.kind === "calls" ? ASSUMED_CALL_MS : 0;
}

/** The models that these episodes name. */
export function modelsIn(episodes: Episode[]): Set<string> {
  const usages = episodes.flatMap(({ steps }) => steps.flatMap((step) => ("usage" in step && step.usage) || []));
  const all = usages.flatMap((usage) => [usage, ...(usage.earlier ?? [])]);
  const named = [...episodes.map(({ agent }) => agent), ...all.map(({ model }) => model)];
  return new Set(named.filter((model) => typeof model === "string"));
}
