// Learns to find, in a user's message, the values that the agent goes on to pass.
import { entryOf, groupBy } from "../../util/collections.ts";
import { byText } from "../../util/text.ts";
import { slotName } from "../flows/bindings.ts";
import type { SaidSource } from "../flows/format.ts";
import { isNumber } from "../json/json.ts";
import { valueIdentity, valuesIn } from "../json/values.ts";
import type { BindContext } from "../predict/binding/bind.ts";
import { parsedMessage } from "../predict/mentions/said.ts";
import { kindOf } from "../predict/mentions/spans.ts";
import { SpanFeatures, spansOfKinds, type TaggerModel } from "../predict/mentions/tagger.ts";
import { messagesOf } from "../replay/recording.ts";
import { sortedRecord } from "./counts.ts";
import { Examples } from "./examples.ts";
import { fit } from "./fit.ts";
import { TAGGER_PRIOR } from "./priors.ts";
import { type Filled, filledSlots } from "./propose.ts";
import { countTasks, FOLDS, foldOf, type TrainingSession } from "./training-session.ts";

const MIN_TASKS = 2;
const MAX_LIST_ITEMS = 16;
const MIN_WEIGHT = 0.05;

export interface LearnedTaggers {
  all: Record<string, TaggerModel>;
  /** Each fitted without one fold, so that a session is replayed as a new one would be. */
  byFold: Record<string, TaggerModel>[];
}

/** The values that one session passed as one argument, and those of them that its user had typed. */
interface Usage {
  session: TrainingSession;
  tool: string;
  arg: string;
  passed: Set<string>;
  typed: string[];
}

const taggerName = (tool: string, arg: string): string => `${tool}.${arg}`;

/** The sources in the user's words that might give a slot its value. */
export function saidSources(slot: Filled, tool: string, context: Pick<BindContext, "said">): SaidSource[] {
  const said = taggerName(tool, slotName(slot));
  const [first = null] = [slot.value].flat();
  if (!context.said(said).some(({ value }) => value === valueIdentity(first))) return [];
  const source: SaidSource = { said, ...(isNumber(first) && { as: "number" }) };
  return Array.isArray(slot.value) ? (["all", "one"] as const).map((list) => ({ ...source, list })) : [source];
}

export function learnTaggers(trainingSet: TrainingSession[], words: string[]): LearnedTaggers {
  const features = new SpanFeatures(words);
  const examples = new Examples();
  const usages = trainingSet.flatMap(usagesIn).filter(({ typed }) => typed.length > 0);
  const kindsByArg = groupBy(usages, ({ arg }) => arg);
  const drafts = [...groupBy(usages, ({ tool, arg }) => taggerName(tool, arg))].flatMap(([name, own]) => {
    const { tool = "", arg = "" } = own[0] ?? {};
    if (countTasks(own.map(({ session }) => session)) < MIN_TASKS) return [];
    // Arguments of one name take the same kinds of value, but a link is followed only where agents followed one.
    const kindsOf = (some: Usage[] = []) => some.flatMap(({ typed }) => typed.map(kindOf));
    const borrowed = kindsOf(kindsByArg.get(arg)).filter((kind) => kind !== "link");
    const draft = { tool, arg, kinds: [...new Set([...kindsOf(own), ...borrowed])].sort(byText) };
    for (const { session, passed } of own) {
      for (const message of messagesOf(session).map(parsedMessage)) {
        for (const span of spansOfKinds(message, draft.kinds)) {
          const facts = features.of(message, span, draft).map((feature) => sharedAs(feature, arg));
          examples.add(name, facts, foldOf(session), passed.has(span.text), session.weight);
        }
      }
    }
    return [{ name, draft }];
  });
  const modelsWithout = (fold?: number) => {
    const { shared, own } = fit(examples, TAGGER_PRIOR, fold);
    return sortedRecord(
      drafts.map(({ name, draft }): [string, TaggerModel] => {
        const weights = Object.entries({ ...shared, ...own.get(name) }).flatMap(
          ([fact, weight]): [string, number][] => {
            const feature = fact.replace(`${draft.arg}\n`, "");
            return sharedAs(feature, draft.arg) === fact && !feature.includes("\n") && Math.abs(weight) >= MIN_WEIGHT
              ? [[feature, weight]]
              : [];
          },
        );
        return [name, { ...draft, weights: sortedRecord(weights) }];
      }),
    );
  };
  return { all: modelsWithout(), byFold: Array.from({ length: FOLDS }, (_, fold) => modelsWithout(fold)) };
}

/** A shape or a word tells of the arguments of one name. The other features tell of all arguments. */
const sharedAs = (feature: string, arg: string): string => (feature.includes(":") ? `${arg}\n${feature}` : feature);

function usagesIn(session: TrainingSession): Usage[] {
  const usages = new Map<string, Usage>();
  const typed = new Set<string>();
  for (const entry of session.entries) {
    if (entry.kind === "user") {
      for (const spans of parsedMessage(entry.message).spans.values()) for (const { text } of spans) typed.add(text);
    }
    for (const call of "calls" in entry ? entry.calls : []) {
      for (const slot of call.write ? [] : filledSlots(call)) {
        const [tool, arg] = [call.tool, slotName(slot)];
        const usage = entryOf(
          usages,
          taggerName(tool, arg),
          (): Usage => ({ session, tool, arg, passed: new Set(), typed: [] }),
        );
        for (const value of valuesIn(slot.value, MAX_LIST_ITEMS)) {
          usage.passed.add(value);
          if (typed.has(value) && call.result?.failed === false) usage.typed.push(value);
        }
      }
    }
  }
  return [...usages.values()];
}
