import { entryOf, sumOf } from "../../base/collections.ts";
import { countTurns, type Episode } from "../../episode/episode.ts";
import { isJsonObject } from "../../episode/json.ts";
import { readVoucher, type Tool } from "../../episode/tool.ts";
import { bindingName, lookupsOf } from "../binding/describe.ts";
import { DEFAULT_COSTS } from "../costs.ts";
import { type Costs, FLOW_FORMAT, FLOW_VERSION, type Flow, type FlowLookup, type Hearing } from "../format.ts";
import { featureKey } from "../plan.ts";
import { AnswerBook } from "../rehearsal/answer-book.ts";
import { chooseBindings, type Suggestion } from "./choose.ts";
import { codeFeatures } from "./code-features.ts";
import { countHabit, cueWords, sortedRecord } from "./counts.ts";
import type { Estimate } from "./cross-validate.ts";
import { discover, type Explanation } from "./discover.ts";
import { FieldNames } from "./fields.ts";
import { countTasks, type Lesson, lessonsOf } from "./lesson.ts";
import { sessionMarks, TrainingSample } from "./sample.ts";
import { TRAINING_STEPS, type Trained, train } from "./train.ts";
import { type Shortfall, whyNothing } from "./why-nothing.ts";

/** The conversation is learned from when at least this share of the sessions holds it. */
const MIN_HEARD_SHARE = 0.3;

export interface LearnOptions {
  tools: Tool[];
  /** Tools that the user vouches only read, where the server marks nothing. */
  reads?: string[];
  /** `TOOL.ARG`, for each argument that may be bound to a constant of any kind. */
  constants?: string[];
  followLinks?: boolean;
  /** False leaves out code features, so that nothing at all is copied from results. */
  features?: boolean;
  costs?: Partial<Pick<Costs, "turn" | "detour">>;
  priceBySize?: boolean;
  onProgress?(done: number, total: number): void;
}

export interface Learned {
  flow: Flow;
  /** All the sessions given, of which `flow.trained_on.sessions` were sampled. */
  sessions: number;
  /** Sessions in which a flow delivered lookups. Whether the agent wanted those cannot be known. */
  servedSessions: number;
  /** Cross-validated by task. */
  estimates: Partial<Record<Hearing, Estimate>>;
  /** Bindings that explained reads and did not pay in cross-validation. */
  dropped: string[];
  suggestions: Suggestion[];
  /** Set when the flow makes no lookup. */
  shortfall?: Shortfall;
}

/** Learns a flow. It reads no rewards, and the same sessions in any order give the same flow. */
export function learnFlow(sessions: Iterable<Episode> | TrainingSample, options: LearnOptions): Learned {
  const sample = sessions instanceof TrainingSample ? sessions : new TrainingSample();
  if (!(sessions instanceof TrainingSample)) for (const episode of sessions) sample.add(episode);
  const tools = new Map(options.tools.map((tool) => [tool.name, tool]));
  const reads = readTools(options);
  const isRead = (tool: string) => Object.hasOwn(reads, tool);
  const lessons = lessonsOf(sample.episodes(), isRead);

  for (const [name, entry] of Object.entries(reads)) {
    const omits = (arg: string) => (lesson: Lesson) =>
      lesson.calls.some(
        ({ tool, args, result }) => tool === name && result?.failed === false && !Object.hasOwn(args, arg),
      );
    const omitted = entry.required.filter((arg) => countTasks(lessons.filter(omits(arg))) > 1);
    if (omitted.length > 0) entry.omitted = omitted;
  }
  const fields = new FieldNames(lessons);
  const permissions = { tools, constants: new Set(options.constants), followLinks: options.followLinks ?? false };
  const explanations = discover(lessons, fields, permissions);
  const { chosen, twins, suggestions } = chooseBindings(explanations, lessons, isRead);
  const draft = draftFlow(lessons, chosen, reads, fields, options);

  const book = new AnswerBook();
  for (const lesson of lessons) book.add(lesson);
  const hearings: Hearing[] = draft.trained_on.conversation
    ? ["with_conversation", "without_conversation"]
    : ["without_conversation"];
  const support = new Map(
    chosen.map(({ name, explains }) => [name, new Set(explains.map(({ lesson }) => lesson.task))]),
  );
  let done = 0;
  const trained = new Map<Hearing, Trained>();
  for (const hearing of chosen.length > 0 ? hearings : []) {
    const heard = hearing === "with_conversation";
    const course = {
      draft,
      hearing,
      support,
      twins,
      lessons: lessons.filter((lesson) => lesson.heard || !heard),
      cueWords: heard ? cueWords(lessons, [...tools.keys()]) : [],
      options: { book, toolOf: (name: string) => tools.get(name) },
      onStep: () => options.onProgress?.(++done, hearings.length * TRAINING_STEPS),
    };
    trained.set(hearing, train(course));
  }

  const flow = finishedFlow(draft, trained, lessons);
  const kept = new Set(lookupsOf(flow).map(({ name }) => name));
  return {
    flow,
    sessions: sample.offered,
    servedSessions: lessons.filter(({ given }) => given.size > 0).length,
    estimates: Object.fromEntries([...trained].map(([hearing, { estimate }]) => [hearing, estimate])),
    dropped: chosen.map(({ name }) => name).filter((name) => !kept.has(name)),
    suggestions,
    shortfall: whyNothing({ flow, lessons, tools, explanations, chosen, suggestions }),
  };
}

function readTools({ tools, reads = [] }: LearnOptions): Flow["tools"] {
  return sortedRecord(
    tools.flatMap((tool): [string, Flow["tools"][string]][] => {
      const voucher = readVoucher(tool, reads.includes(tool.name));
      const { properties, required } = tool.inputSchema ?? {};
      const entry = voucher && {
        read_by: voucher,
        description: tool.description,
        arguments: isJsonObject(properties) ? Object.keys(properties) : [],
        required: Array.isArray(required) ? required.map(String) : [],
      };
      return entry ? [[tool.name, entry]] : [];
    }),
  );
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;
}

function draftFlow(
  lessons: Lesson[],
  chosen: Explanation[],
  tools: Flow["tools"],
  fields: FieldNames,
  options: LearnOptions,
): Flow {
  const sites = new Map<string, FlowLookup[]>();
  const ids = new Map<string, string[]>();
  const sizes = ({ explains }: Explanation) => explains.map(({ call }) => call.result?.text.length ?? 0);
  for (const explanation of chosen) {
    const { site, tool, args } = explanation.binding;
    const taught = new Set(explanation.explains.map(({ lesson }) => lesson));
    const features = options.features === false ? [] : codeFeatures(explanation.binding, lessons, fields);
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
  const domains = new Set(lessons.map(({ episode }) => episode.domain));
  return {
    format: FLOW_FORMAT,
    version: FLOW_VERSION,
    domain: domains.size === 1 ? [...domains][0] : undefined,
    trained_on: {
      sessions: lessons.length,
      tasks: countTasks(lessons),
      turns: sumOf(lessons, ({ episode }) => countTurns(episode)),
      conversation: lessons.filter(({ heard }) => heard).length > MIN_HEARD_SHARE * lessons.length,
      session_marks: sessionMarks(lessons.map(({ episode }) => episode)),
    },
    costs: {
      turn: options.costs?.turn ?? DEFAULT_COSTS.turn,
      detour: options.costs?.detour ?? DEFAULT_COSTS.detour,
      ...(options.priceBySize && { typical_chars: median(chosen.flatMap(sizes)) || 1 }),
    },
    tools,
    sites: sortedRecord(sites),
    shared_weights: { with_conversation: {}, without_conversation: {} },
    habit: {},
    map: { ids: sortedRecord(ids) },
  };
}

/** The draft with its scores, and without the bindings that were dropped or anything that only they needed. */
function finishedFlow(draft: Flow, trained: Map<Hearing, Trained>, lessons: Lesson[]): Flow {
  const [heard, unheard] = [trained.get("with_conversation"), trained.get("without_conversation")];
  const sites = new Map<string, FlowLookup[]>();
  const fields = new Set<string>();
  for (const { site, lookup } of lookupsOf(draft)) {
    const name = bindingName({ site, ...lookup });
    const [with_conversation, without_conversation] = [heard?.scorings.get(name), unheard?.scorings.get(name)];
    if (!with_conversation && !without_conversation) continue;
    const picks = sortedRecord(Object.entries((heard ?? unheard)?.picks.get(name) ?? {}));
    entryOf(sites, site, () => []).push({ ...lookup, picks, with_conversation, without_conversation });
    for (const field of lookup.features ?? []) fields.add(featureKey(site, field));
  }
  if (sites.size === 0) return { ...draft, sites: {}, map: { ids: {} } };
  return {
    ...draft,
    sites: Object.fromEntries(sites),
    shared_weights: { with_conversation: heard?.shared ?? {}, without_conversation: unheard?.shared ?? {} },
    habit: countHabit(lessons, new Set([...sites.values()].flat().map(({ tool }) => tool))),
    map: { ids: Object.fromEntries(Object.entries(draft.map.ids).filter(([key]) => fields.has(key))) },
  };
}
