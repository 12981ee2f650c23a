import type { Episode } from "../../episode/episode.ts";
import { readVoucher } from "../../episode/tool.ts";
import { lookupsOf } from "../binding/describe.ts";
import type { Flow, Hearing } from "../format.ts";
import { AnswerBook } from "../rehearsal/answer-book.ts";
import { type DraftOptions, draftFlow, finishedFlow } from "./assemble.ts";
import { chooseBindings, type Suggestion } from "./choose.ts";
import { cueWords } from "./counts.ts";
import type { Estimate } from "./cross-validate.ts";
import { discover } from "./discover.ts";
import { FieldNames } from "./fields.ts";
import { lessonsOf } from "./lesson.ts";
import { TrainingSample } from "./sample.ts";
import { TRAINING_STEPS, type Trained, train } from "./train.ts";
import { type Shortfall, whyNothing } from "./why-nothing.ts";

export interface LearnOptions extends DraftOptions {
  /** `TOOL.ARG`, for each argument that may be bound to a constant of any kind. */
  constants?: string[];
  followLinks?: boolean;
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
  const isRead = (name: string) => readVoucher(tools.get(name), options.reads?.includes(name) ?? false) !== undefined;
  const lessons = lessonsOf(sample.episodes(), isRead);

  const fields = new FieldNames(lessons);
  const permissions = { tools, constants: new Set(options.constants), followLinks: options.followLinks ?? false };
  const explanations = discover(lessons, fields, permissions);
  const { chosen, twins, suggestions } = chooseBindings(explanations, lessons, isRead);
  const draft = draftFlow(lessons, chosen, fields, options);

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
