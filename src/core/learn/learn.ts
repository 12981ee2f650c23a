import { lookupsOf } from "../flows/bindings.ts";
import type { Flow, ScoringMode } from "../flows/format.ts";
import { RecordedResults } from "../replay/recorded-results.ts";
import type { Episode } from "../sessions/episode.ts";
import { readVoucher } from "../sessions/tool.ts";
import { type DraftOptions, draftFlow, finishedFlow } from "./assemble.ts";
import { chooseBindings, type Suggestion } from "./choose.ts";
import { cueWords } from "./counts.ts";
import type { Estimate } from "./cross-validate.ts";
import { discover } from "./discover.ts";
import { FieldNames } from "./fields.ts";
import { TrainingSample } from "./sample.ts";
import { TRAINING_STEPS, type Trained, train } from "./train.ts";
import { trainingSessionsOf } from "./training-session.ts";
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
  estimates: Partial<Record<ScoringMode, Estimate>>;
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
  const trainingSet = trainingSessionsOf(sample.episodes(), isRead);

  const fields = new FieldNames(trainingSet);
  const permissions = { tools, constants: new Set(options.constants), followLinks: options.followLinks ?? false };
  const explanations = discover(trainingSet, fields, permissions);
  const { chosen, twins, suggestions } = chooseBindings(explanations, trainingSet, isRead);
  const draft = draftFlow(trainingSet, chosen, fields, options);

  const results = new RecordedResults();
  for (const session of trainingSet) results.add(session);
  const scoringModes: ScoringMode[] = draft.trained_on.conversation
    ? ["with_conversation", "without_conversation"]
    : ["without_conversation"];
  const support = new Map(
    chosen.map(({ name, explains }) => [name, new Set(explains.map(({ session }) => session.task))]),
  );
  let done = 0;
  const trained = new Map<ScoringMode, Trained>();
  for (const scoringMode of chosen.length > 0 ? scoringModes : []) {
    const heard = scoringMode === "with_conversation";
    const setup = {
      draft,
      scoringMode,
      support,
      twins,
      trainingSet: trainingSet.filter((session) => session.heard || !heard),
      cueWords: heard ? cueWords(trainingSet, [...tools.keys()]) : [],
      options: { results, toolOf: (name: string) => tools.get(name) },
      onStep: () => options.onProgress?.(++done, scoringModes.length * TRAINING_STEPS),
    };
    trained.set(scoringMode, train(setup));
  }

  const flow = finishedFlow(draft, trained, trainingSet);
  const kept = new Set(lookupsOf(flow).map(({ name }) => name));
  return {
    flow,
    sessions: sample.offered,
    servedSessions: trainingSet.filter(({ given }) => given.size > 0).length,
    estimates: Object.fromEntries([...trained].map(([scoringMode, { estimate }]) => [scoringMode, estimate])),
    dropped: chosen.map(({ name }) => name).filter((name) => !kept.has(name)),
    suggestions,
    shortfall: whyNothing({ flow, trainingSet, tools, explanations, chosen, suggestions }),
  };
}
