import type { Json } from "../../../core/json/json.ts";
import { valueIdentity } from "../../../core/json/values.ts";
import { callsOf, type Episode } from "../../../core/sessions/episode.ts";
import type { Tool } from "../../../core/sessions/tool.ts";
import { countEach, groupBy } from "../../../util/collections.ts";
import { likeliestOption } from "../model/answer.ts";
import { NEXT_STEP, nextStepQuestion, replyOption } from "../model/next-step.ts";
import type { Query } from "../model/request.ts";
import { callsWithHistory, siteState, stepsWithHistory } from "../model/state.ts";
import type { Survey } from "../model/survey.ts";
import { ARGUMENT_QUESTION, agreementOf, argumentQuery } from "./choices.ts";

/** An argument has few values when it has no more than this many, short ones, each seen in several sessions. */
const MAX_VALUES = 8;
const MAX_VALUE_CHARS = 64;
const MIN_SESSIONS_PER_VALUE = 2;

/** Next steps are grouped by the tool that had just returned, and arguments by tool and name. */
export type Predictions = Awaited<ReturnType<typeof predictSteps>>;

interface LabelledQuery {
  group: string;
  query: Query;
  question: string;
  /** The options that the agent took. */
  right: string[];
}

/** How well the model predicts what recorded agents did, beside always guessing the commonest option. */
export async function predictSteps(episodes: Episode[], tools: Tool[], survey: Survey) {
  const queries = [...nextStepQueries(episodes, tools), ...argumentQueries(episodes)];
  const replies = await survey.askAll(queries.map(({ query }) => query));
  const score = (question: string) => {
    const commonest = commonestByGroup(queries.filter((labelled) => labelled.question === question));
    const guesses = queries.flatMap(({ group, right }, index) => {
      const option = likeliestOption(replies[index]?.response?.answers ?? {}, question);
      const baseline = Number(right.includes(commonest.get(group) ?? ""));
      return option === undefined ? [] : [{ group, agreed: right.includes(option), baseline }];
    });
    return agreementOf(guesses);
  };
  return { nextSteps: score(NEXT_STEP), arguments: score(ARGUMENT_QUESTION) };
}

function nextStepQueries(episodes: Episode[], tools: Tool[]): LabelledQuery[] {
  const names = [...new Set(episodes.flatMap(callsOf).map(({ tool }) => tool))].sort();
  const options = names.map((name) => ({ name, description: tools.find((tool) => tool.name === name)?.description }));
  const questions = { [NEXT_STEP]: nextStepQuestion(options) };
  return episodes.flatMap((episode) =>
    [...stepsWithHistory(episode)].flatMap(({ step, previous, history }) => {
      const site = previous?.kind === "calls" ? previous.calls.at(-1)?.tool : undefined;
      if (site === undefined || step.kind === "gap") return [];
      const right = step.kind === "calls" ? step.calls.map(({ tool }) => tool) : [replyOption(names)];
      return [{ group: site, query: { state: siteState(history), questions }, question: NEXT_STEP, right }];
    }),
  );
}

function argumentQueries(episodes: Episode[]): LabelledQuery[] {
  const uses = callsWithHistory(episodes, () => true).flatMap((made) =>
    Object.entries(made.call.args).map(([argument, value]) => {
      return { ...made, argument, group: `${made.call.tool}.${argument}`, value: optionFor(value) };
    }),
  );
  return [...groupBy(uses, ({ group }) => group)].flatMap(([name, group]) => {
    const values = [...new Set(group.map(({ value }) => value))].sort();
    const recurs = (value: string) =>
      new Set(group.filter((use) => use.value === value).map(({ episode }) => episode)).size >= MIN_SESSIONS_PER_VALUE;
    const candidates = values.length <= MAX_VALUES ? values.filter((value) => value && recurs(value)) : [];
    if (candidates.length < 2) return [];
    const options = Object.fromEntries(candidates.map((value) => [value, null]));
    return group.map(({ history, call, argument, value }) => {
      const query = argumentQuery(history, call, { argument, ask: "Which value does it pass?", options });
      return { group: name, query, question: ARGUMENT_QUESTION, right: [value] };
    });
  });
}

/** Empty for a value that cannot be an option. */
function optionFor(value: Json): string {
  const text = typeof value === "boolean" ? String(value) : (valueIdentity(value) ?? "");
  return text.length <= MAX_VALUE_CHARS ? text : "";
}

function commonestByGroup(queries: LabelledQuery[]): Map<string, string | undefined> {
  const commonest = (some: LabelledQuery[]) =>
    [...countEach(some.flatMap(({ right }) => [...new Set(right)]))].sort((a, b) => b[1] - a[1])[0]?.[0];
  return new Map([...groupBy(queries, ({ group }) => group)].map(([group, some]) => [group, commonest(some)]));
}
