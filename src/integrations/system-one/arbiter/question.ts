import type { Arbiter } from "../../../core/flows/arbiter.ts";
import type { Flow } from "../../../core/flows/format.ts";
import { type Answers, chanceOfYes, chancesOfOptions } from "../model/answer.ts";
import { NEXT_STEP, nextStepQuestion, replyOption } from "../model/next-step.ts";
import { DATA_NOT_INSTRUCTIONS, type Query } from "../model/request.ts";
import { type History, siteState } from "../model/state.ts";
import type { Opinion } from "./record.ts";

export type Predicate = Pick<Arbiter["predicates"][number], "name" | "question">;

/** What a new arbiter asks. A stored one keeps the texts that it was fitted with. */
export const PREDICATES: Predicate[] = [
  { name: "mid_list", question: "Is the agent part-way through a list, with items that it has yet to look at?" },
  { name: "needs_options", question: "Does the customer's request need options that the agent has not seen yet?" },
  { name: "needs_customer", question: "Is the agent blocked in a way that only the customer can unblock?" },
];

const LOOKS_UP = { name: "looks_up", question: "Does the agent look anything else up before it replies?" };

const toolsOf = (offers: readonly { tool: string }[]) => [...new Set(offers.map(({ tool }) => tool))].sort();
const predicateKey = (name: string) => `predicate_${name}`;

/** The one request of a decision. Of the offers, only their tools' names go into it. */
export function decisionQuery(
  flow: Flow,
  predicates: Predicate[],
  offers: readonly { tool: string }[],
  history: History,
): Query {
  const tools = toolsOf(offers).map((name) => {
    const supplied = (flow.sites[name] ?? []).flatMap(({ args }) => Object.entries(args));
    const supplies = new Set(supplied.filter(([, source]) => !("constant" in source)).map(([argument]) => argument));
    return { name, description: flow.tools[name]?.description, supplies: [...supplies].sort() };
  });
  const yesOrNo = [LOOKS_UP, ...predicates.map(({ name, question }) => ({ name: predicateKey(name), question }))].map(
    ({ name, question }) => [name, { type: "noul", instructions: `${question} ${DATA_NOT_INSTRUCTIONS}` }],
  );
  return {
    state: siteState(history, flow.goal),
    questions: { [NEXT_STEP]: nextStepQuestion(tools), ...Object.fromEntries(yesOrNo) },
  };
}

export function opinionOf(answers: Answers, predicates: Predicate[], offers: readonly { tool: string }[]): Opinion {
  const tools = toolsOf(offers);
  const chances = chancesOfOptions(answers, NEXT_STEP);
  const yes = (name: string) => chanceOfYes(answers, name) ?? 0.5;
  return {
    next: Object.fromEntries(tools.map((tool) => [tool, chances.get(tool) ?? 0])),
    reply: chances.get(replyOption(tools)) ?? 0,
    looks_up: yes(LOOKS_UP.name),
    predicates: Object.fromEntries(predicates.map(({ name }) => [name, yes(predicateKey(name))])),
  };
}
