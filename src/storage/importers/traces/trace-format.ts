import type { Json } from "../../../core/json/json.ts";
import { stringAt } from "../../../core/json/members.ts";
import { entryOf } from "../../../util/collections.ts";
import { type Format, notJson } from "../records/format.ts";
import type { TraceSpan } from "./activity.ts";
import { type Execution, type Inference, type SpanActivity, spanActivityOf } from "./activity.ts";
import { episodesOfRuns, type Timed } from "./run.ts";

/** Bounds the walk up from a span, since a damaged file can make a span its own ancestor. */
const MAX_SPAN_DEPTH = 1000;

/** What is kept of a span. */
interface Node {
  parent: string | undefined;
  activity: SpanActivity | undefined;
  conversation: string | undefined;
  startMs: number;
  endMs: number;
}

/** A format of OpenTelemetry traces, given how to find the spans in one of its records. */
export function traceFormat(id: string, title: string, spansIn: (value: Json) => TraceSpan[] | undefined): Format {
  return {
    id,
    title,
    recognises: (value) => spansIn(value) !== undefined,
    async *read(records, { skip }) {
      // A trace's spans can be anywhere in a file, so none is complete before the end.
      const traces = new Map<string, Trace>();
      for await (const { value, line } of records) {
        if (value === undefined) skip(notJson(line));
        for (const span of spansIn(value ?? null) ?? []) entryOf(traces, span.trace, () => new Trace()).add(span);
      }
      const runs = new Map<string, Timed[]>();
      for (const [traceId, trace] of traces) trace.sortInto(runs, traceId);
      if (runs.size === 0) throw new Error("its spans show no model requests or tool calls by the GenAI conventions");
      yield* episodesOfRuns(runs);
    },
  };
}

class Trace {
  readonly #nodes = new Map<string, Node>();
  #earliest: { startMs: number; inference: Inference } | undefined;

  add(span: TraceSpan): void {
    const { id, parent, startMs, endMs } = span;
    const activity = spanActivityOf(span);
    if (activity?.kind === "inference" && activity.history.length > 0) this.#keepEarliestHistory(activity, startMs);
    const conversation = stringAt(span.attributes, "gen_ai.conversation.id");
    this.#nodes.set(id || `#${this.#nodes.size}`, { parent, activity, conversation, startMs, endMs });
  }

  /** Each request repeats the conversation so far. Keeping every copy would take memory by the square of its length. */
  #keepEarliestHistory(inference: Inference, startMs: number): void {
    if (this.#earliest && this.#earliest.startMs <= startMs) {
      inference.history = [];
      return;
    }
    if (this.#earliest) this.#earliest.inference.history = [];
    this.#earliest = { startMs, inference };
  }

  /** Adds this trace's activities to the run of their conversation and agent. */
  sortInto(runs: Map<string, Timed[]>, traceId: string): void {
    const nodes = [...this.#nodes.values()];
    const duplicates = new Set(nodes.flatMap((node) => this.#duplicateOf(node) ?? []));
    const tracesConversation = nodes.find((node) => node.conversation)?.conversation ?? traceId;
    for (const node of nodes) {
      const { activity, startMs, endMs } = node;
      if (!activity || activity.kind === "agent" || duplicates.has(node)) continue;
      const lineage = [node, ...this.#ancestors(node)];
      const conversation = lineage.find((node) => node.conversation)?.conversation ?? tracesConversation;
      const [agent] = lineage.flatMap(({ activity }) => (activity?.kind === "agent" ? activity.name : []));
      const key = agent === undefined ? conversation : `${conversation}#${agent}`;
      entryOf(runs, key, () => []).push({ activity, startMs, endMs });
    }
  }

  /** A framework and the client under it often both trace one request or call. Returns the one that shows less. */
  #duplicateOf(node: Node): Node | undefined {
    const outer = node.activity && this.#ancestors(node).find(({ activity }) => activity);
    const [inner, wrapper] = [node.activity, outer?.activity];
    if (inner?.kind === "inference" && wrapper?.kind === "inference") {
      return showsContent(wrapper) && !showsContent(inner) ? node : outer;
    }
    if (inner?.kind === "execution" && wrapper?.kind === "execution" && wrapper.call.tool.endsWith(inner.call.tool)) {
      return showsContent(inner) && !showsContent(wrapper) ? outer : node;
    }
    return undefined;
  }

  #ancestors(node: Node): Node[] {
    const ancestors: Node[] = [];
    const parentOf = ({ parent }: Node) => this.#nodes.get(parent ?? "");
    for (let at = parentOf(node); at && ancestors.length < MAX_SPAN_DEPTH; at = parentOf(at)) ancestors.push(at);
    return ancestors;
  }
}

function showsContent(activity: Inference | Execution): boolean {
  return activity.kind === "execution" ? !!activity.result : activity.news.length > 0 || !!activity.output;
}
