import type { AgentCall, Step } from "../../../core/sessions/episode.ts";
import { lastPathPart, mentions, scalarsOf, searchableTexts } from "../../../core/sessions/mentions.ts";

/** No model answers this fast, so a call that follows a result this closely was asked for along with it. */
const SAME_TURN_MS = 500;
/** How long a call that is never answered holds its turn open: the SDKs' request timeout. */
const GIVEN_UP_MS = 60_000;

/** Times in a log can tie, so `order` says what came first. */
export interface Moment {
  ms: number;
  order: number;
}

export interface TrackedCall {
  call: AgentCall;
  sent: Moment;
  /** When the host stopped waiting: at the answer, or when it cancelled. */
  ended?: Moment;
}

/** What a conversation's entries come to, in the order of the log. */
export type Happening =
  | { kind: "call"; tracked: TrackedCall }
  /** A hook marked the end of an LLM turn. */
  | { kind: "mark" }
  | Exclude<Step, { kind: "calls" }>;

/** Groups calls into LLM turns, which MCP does not carry. */
export function inferSteps(happenings: Happening[]): Step[] {
  const steps: Step[] = [];
  const marked = markedCalls(happenings);
  const earlier: string[] = [];
  let turn: Turn | undefined;
  for (const happening of happenings) {
    if (happening.kind === "call") {
      const { tracked } = happening;
      if (!turn?.takes(tracked, marked.has(tracked), earlier)) {
        for (const text of turn?.results() ?? []) earlier.push(text);
        turn = new Turn();
        steps.push({ kind: "calls", calls: turn.calls });
      }
      turn.add(tracked);
      earlier.push(scalarsOf(tracked.call.args).join("\n"));
    } else if (happening.kind === "mark" || happening.kind === "gap") {
      turn?.close();
      if (happening.kind === "gap" && steps.at(-1)?.kind !== "gap") steps.push(happening);
    } else {
      turn?.interrupt();
      earlier.push(happening.text);
      steps.push(happening);
    }
  }
  return steps;
}

/** The calls that run up to a hook's mark with nothing else between. The hook vouches that they are one turn. */
function markedCalls(happenings: Happening[]): Set<TrackedCall> {
  const marked = new Set<TrackedCall>();
  let beforeMark = false;
  for (const happening of happenings.toReversed()) {
    if (happening.kind !== "call") beforeMark = happening.kind === "mark";
    else if (beforeMark) marked.add(happening.tracked);
  }
  return marked;
}

class Turn {
  readonly calls: AgentCall[] = [];
  readonly #results: string[] = [];
  #lastEnded: Moment | undefined;
  #neverAnsweredMs = Number.NEGATIVE_INFINITY;
  #closed = false;
  #interrupted = false;

  add({ call, sent, ended }: TrackedCall): void {
    this.calls.push(call);
    const shown = [call, ...(call.lookups ?? []).filter((lookup) => lookup.delivered)];
    for (const { result } of shown) if (result) this.#results.push(...searchableTexts(result));
    if (!ended) this.#neverAnsweredMs = sent.ms;
    else if (ended.order > (this.#lastEnded?.order ?? 0)) this.#lastEnded = ended;
  }

  close(): void {
    this.#closed = true;
  }

  /** Something was said. */
  interrupt(): void {
    this.#interrupted = true;
  }

  results(): string[] {
    return this.#results;
  }

  /** @param earlier the texts that the agent had before this turn's results */
  takes({ call, sent }: TrackedCall, isMarked: boolean, earlier: string[]): boolean {
    if (this.#closed) return false;
    if (this.#lastEnded && this.#lastEnded.order > sent.order) return true;
    if (this.#interrupted) return false;
    if (isMarked || sent.ms - this.#neverAnsweredMs <= GIVEN_UP_MS) return true;
    if (!this.#lastEnded || sent.ms - this.#lastEnded.ms > SAME_TURN_MS) return false;
    const holds = (texts: string[], value: string) => texts.findLast((text) => mentions(text, value)) !== undefined;
    const values = scalarsOf(call.args).flatMap((value) => [value, lastPathPart(value)]);
    return !values.some((value) => holds(this.#results, value) && !holds(earlier, value));
  }
}
