// What the proxy logs of one answered decision, which is all that fit-arbiter needs of it.

import { createHash } from "node:crypto";
import { z } from "zod";
import type { Offer } from "../../../core/predict/offer.ts";
import { probabilities, probability } from "../model/answer.ts";

const MAX_LOGGED_OFFERS = 64;

export const arbiterRecordSchema = z.object({
  model: z.string(),
  answers: z.object({ next: probabilities, reply: probability, looks_up: probability, predicates: probabilities }),
  probabilities: z.array(z.object({ tool: z.string(), call: z.string(), reach: probability, arbiter: probability })),
});

export type ArbiterRecord = z.infer<typeof arbiterRecordSchema>;
/** The model's answers at one decision, as probabilities. `next` is by tool. They hold no values. */
export type Opinion = ArbiterRecord["answers"];

/** Lets a logged offer be found among a session's calls, without logging its arguments. */
export function callMark(key: string): string {
  return createHash("sha256").update(key).digest("hex").slice(0, 8);
}

/** `ranked` is `offers` with the arbiter's chances, in the same order. */
export function arbiterRecord(model: string, answers: Opinion, offers: Offer[], ranked: Offer[]): ArbiterRecord {
  const rounded = (chance: number) => Number(chance.toPrecision(4));
  const logged = offers.slice(0, MAX_LOGGED_OFFERS).map(({ tool, key, chance }, index) => {
    return { tool, call: callMark(key), reach: rounded(chance), arbiter: rounded(ranked[index]?.chance ?? chance) };
  });
  return { model, answers, probabilities: logged };
}
