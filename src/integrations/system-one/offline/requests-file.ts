import { z } from "zod";
import type { Json } from "../../../core/json/json.ts";
import { StrettoError } from "../../../util/errors.ts";
import { MAX_OPTIONS, type Query } from "../model/request.ts";
import { readJsonLines } from "./json-lines.ts";

const entry = z.union([z.string(), z.null(), z.array(z.json()), z.record(z.string(), z.json())]);
const instructions = entry.optional();
const sized = (least: number, most: number) => (record: object) =>
  Object.keys(record).length >= least && Object.keys(record).length <= most;

const question = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("noul"),
    instructions,
    criteria: z.object({ true: entry.optional(), false: entry.optional() }).nullish(),
  }),
  z.object({
    type: z.literal("choice"),
    instructions,
    criteria: z.record(z.string(), entry).refine(sized(1, MAX_OPTIONS), `give from 1 to ${MAX_OPTIONS} options`),
  }),
  z.object({ type: z.literal("score"), instructions, criteria: z.tuple([entry, entry], entry) }),
]);

const querySchema = z.object({
  model: z.string().optional(),
  state: z.custom<Json>((value) => value !== undefined, "it is missing"),
  questions: z.record(z.string(), question).refine(sized(1, Number.POSITIVE_INFINITY), "give at least one"),
});

/** Reads one request a line. Nothing is asked until the whole file is known to be good. */
export async function readRequestsFile(path: string, warn: (text: string) => void): Promise<Query[]> {
  const queries: Query[] = [];
  for await (const { value, line } of readJsonLines(path, "the requests", warn)) {
    const { data, error } = querySchema.safeParse(value);
    if (data) {
      queries.push(data);
      continue;
    }
    const issue = error?.issues[0];
    const problem = issue?.path.length ? `${issue.path.join(".")}: ${issue.message}` : "it is not a JSON object";
    throw new StrettoError(
      `cannot read the requests ${path}, line ${line}: ${problem}`,
      'Write one {"state": ..., "questions": {...}} object a line.',
    );
  }
  if (queries.length === 0) throw new StrettoError(`${path} holds no requests`, "Write one request a line.");
  return queries;
}
