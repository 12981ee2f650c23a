import type { Question } from "@typesafe-ai/sdk";
import { z } from "zod";
import type { Questions } from "./request.ts";

export const probability = z.number().min(0).max(1);
export const probabilities = z.record(z.string(), probability);
const tokens = z.number().nonnegative();

const ANSWER_SCHEMAS = {
  noul: z.object({ type: z.literal("noul").default("noul"), noul: probability }),
  choice: z.object({
    type: z.literal("choice").default("choice"),
    choice: z.string(),
    probabilities,
    confidence: z.number().optional(),
  }),
  score: z.object({
    type: z.literal("score").default("score"),
    score: z.number(),
    probabilities,
    confidence: z.number().optional(),
  }),
};

/** Unknown fields are dropped, so that nothing which a service echoes can reach the cache. */
export const responseSchema = z.object({
  model: z.string().max(200),
  answers: z.record(z.string(), z.union([ANSWER_SCHEMAS.noul, ANSWER_SCHEMAS.choice, ANSWER_SCHEMAS.score])),
  usage: z.object({ input_tokens: tokens, output_tokens: tokens }).catch({ input_tokens: 0, output_tokens: 0 }),
});

export type OracleResponse = z.infer<typeof responseSchema>;
export type Answers = OracleResponse["answers"];
type Answer = Answers[string];

/** The response, if `body` answers every question in kind. */
export function responseTo(questions: Questions, body: unknown): OracleResponse | undefined {
  const response = responseSchema.safeParse(body).data;
  if (!response) return undefined;
  const answers: [string, Answer][] = [];
  for (const [name, question] of Object.entries(questions)) {
    const answer = response.answers[name];
    if (!answer || !fits(answer, question)) return undefined;
    answers.push([name, answer]);
  }
  return { ...response, answers: Object.fromEntries(answers) };
}

function fits(answer: Answer, question: Question): boolean {
  if (answer.type !== "choice" || question.type !== "choice") return answer.type === question.type;
  const named = Object.keys(answer.probabilities);
  return named.length > 0 && [answer.choice, ...named].every((option) => Object.hasOwn(question.criteria, option));
}

/** The probability of yes. */
export function chanceOfYes(answers: Answers, name: string): number | undefined {
  const answer = answers[name];
  return answer?.type === "noul" ? answer.noul : undefined;
}

/** The probability of each option. An option that is left out has none. */
export function chancesOfOptions(answers: Answers, name: string): Map<string, number> {
  const answer = answers[name];
  return new Map(answer?.type === "choice" ? Object.entries(answer.probabilities) : []);
}

/** The service's own `choice` is not always the likeliest option, so we read the probabilities. */
export function likeliestOption(answers: Answers, name: string): string | undefined {
  return [...chancesOfOptions(answers, name)].sort((a, b) => b[1] - a[1])[0]?.[0];
}
