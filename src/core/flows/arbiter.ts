import { z } from "zod";

const weight = z.number().min(-100).max(100);

/**
 * A logit over the flow's own estimate and the System-One model's answers. With `flow` at 1 and every other
 * weight at 0, it gives the flow's estimate back. It holds no session data.
 */
export const arbiterSchema = z.object({
  model: z.string().describe("The model version that answered when the weights were fitted."),
  one_at_a_time: z.boolean().optional().describe("Of the tool that the model expects next, make one lookup a round."),
  weights: z.object({
    bias: weight,
    flow: weight.describe("On the log-odds of the flow's own estimate."),
    next: weight.describe("On the log-odds that this lookup's tool comes next."),
    reply: weight.describe("On the log-odds that the agent replies next."),
    looks_up: weight.describe("On the log-odds that the agent looks anything up."),
  }),
  predicates: z
    .array(
      z.object({
        name: z.string().regex(/^[a-z][a-z0-9_]{0,63}$/),
        question: z.string().min(1).max(2000),
        weight: weight.describe("On the log-odds of yes."),
      }),
    )
    .max(16),
});

export type Arbiter = z.infer<typeof arbiterSchema>;
