import { entryOf, sumOf } from "../../util/collections.ts";
import { featureKey, lookupsOf } from "../flows/bindings.ts";
import { DEFAULT_COSTS } from "../flows/costs.ts";
import {
  type Costs,
  FLOW_FORMAT,
  FLOW_VERSION,
  type Flow,
  type FlowLookup,
  type ScoringMode,
} from "../flows/format.ts";
import { narrowedTo } from "../flows/narrow.ts";
import { countTurns } from "../sessions/episode.ts";
import { argumentsOf, readVoucher, type Tool } from "../sessions/tool.ts";
import { codeFeatures } from "./code-features.ts";
import { countHabit, sortedRecord } from "./counts.ts";
import type { Explanation } from "./discover.ts";
import type { FieldNames } from "./fields.ts";
import { sessionMarks } from "./sample.ts";
import type { Trained } from "./train.ts";
import { countTasks, type TrainingSession } from "./training-session.ts";

/** The conversation is learned from when more than this share of the sessions holds it. */
const MIN_HEARD_SHARE = 0.3;

export interface DraftOptions {
  tools: Tool[];
  /** Tools that the user vouches only read, where the server marks nothing. */
  reads?: string[];
  /** False leaves out code features, so that nothing at all is copied from results. */
  features?: boolean;
  costs?: Partial<Pick<Costs, "turn" | "detour">>;
  priceBySize?: boolean;
}

function readTools(trainingSet: TrainingSession[], { tools, reads = [] }: DraftOptions): Flow["tools"] {
  const entries = new Map<string, Flow["tools"][string]>();
  for (const tool of tools) {
    const voucher = readVoucher(tool, reads.includes(tool.name));
    if (!voucher) continue;
    const { names = [], required } = argumentsOf(tool);
    const omitted = required.filter(
      (arg) => countTasks(trainingSet.filter((session) => succeedsWithout(session, tool.name, arg))) > 1,
    );
    entries.set(tool.name, {
      read_by: voucher,
      description: tool.description,
      arguments: names,
      required,
      ...(omitted.length > 0 && { omitted }),
    });
  }
  return sortedRecord(entries);
}

function succeedsWithout({ calls }: TrainingSession, name: string, arg: string): boolean {
  return calls.some(({ tool, args, result }) => tool === name && result?.failed === false && !Object.hasOwn(args, arg));
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;
}

/** The flow with its bindings, before any is scored. */
export function draftFlow(
  trainingSet: TrainingSession[],
  chosen: Explanation[],
  fields: FieldNames,
  options: DraftOptions,
): Flow {
  const sites = new Map<string, FlowLookup[]>();
  const ids = new Map<string, string[]>();
  const sizes = ({ explains }: Explanation) => explains.map(({ call }) => call.result?.text.length ?? 0);
  for (const explanation of chosen) {
    const { site, tool, args } = explanation.binding;
    const taught = new Set(explanation.explains.map(({ session }) => session));
    const features = options.features === false ? [] : codeFeatures(explanation.binding, trainingSet, fields);
    for (const { field, values } of features) {
      const key = featureKey(site, field);
      if (values.length > 0) ids.set(key, [...new Set([...(ids.get(key) ?? []), ...values])].sort());
    }
    entryOf(sites, site, () => []).push({
      tool,
      args,
      sessions: taught.size,
      tasks: countTasks(taught),
      result_chars: Number(median(sizes(explanation)).toPrecision(2)),
      ...(features.length > 0 && { features: features.map(({ field }) => field) }),
      picks: {},
    });
  }
  const domains = new Set(trainingSet.map(({ episode }) => episode.domain));
  return {
    format: FLOW_FORMAT,
    version: FLOW_VERSION,
    domain: domains.size === 1 ? [...domains][0] : undefined,
    trained_on: {
      sessions: trainingSet.length,
      tasks: countTasks(trainingSet),
      turns: sumOf(trainingSet, ({ episode }) => countTurns(episode)),
      conversation: trainingSet.filter(({ heard }) => heard).length > MIN_HEARD_SHARE * trainingSet.length,
      session_marks: sessionMarks(trainingSet.map(({ episode }) => episode)),
    },
    costs: {
      turn: options.costs?.turn ?? DEFAULT_COSTS.turn,
      detour: options.costs?.detour ?? DEFAULT_COSTS.detour,
      ...(options.priceBySize && { typical_chars: median(chosen.flatMap(sizes)) || 1 }),
    },
    tools: readTools(trainingSet, options),
    sites: sortedRecord(sites),
    shared_weights: { with_conversation: {}, without_conversation: {} },
    habit: {},
    map: { ids: sortedRecord(ids) },
  };
}

/** The draft with its scores, and without the bindings that were dropped or anything that only they needed. */
export function finishedFlow(draft: Flow, trained: Map<ScoringMode, Trained>, trainingSet: TrainingSession[]): Flow {
  const [heard, unheard] = [trained.get("with_conversation"), trained.get("without_conversation")];
  const scored = lookupsOf(draft).flatMap(({ site, name, lookup }) => {
    const [with_conversation, without_conversation] = [heard?.scorings.get(name), unheard?.scorings.get(name)];
    if (!with_conversation && !without_conversation) return [];
    const picks = sortedRecord(Object.entries((heard ?? unheard)?.picks.get(name) ?? {}));
    return [{ site, lookup: { ...lookup, picks, with_conversation, without_conversation } }];
  });
  const flow = narrowedTo(draft, scored);
  if (scored.length === 0) return flow;
  return {
    ...flow,
    shared_weights: { with_conversation: heard?.shared ?? {}, without_conversation: unheard?.shared ?? {} },
    habit: countHabit(trainingSet, new Set(scored.map(({ lookup }) => lookup.tool))),
  };
}
