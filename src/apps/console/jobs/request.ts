// What a job can be asked to do. Nothing else reaches a workflow.
import { z } from "zod";

const MAX_NAME_CHARS = 200;
const MAX_NAMES = 200;

const name = z
  .string()
  .min(1)
  .max(MAX_NAME_CHARS)
  .regex(/^[^\p{Cc},]+$/u, "give a name without commas");
const names = z.array(name).max(MAX_NAMES).optional();
const server = z
  .string()
  .min(1)
  .max(MAX_NAME_CHARS)
  .regex(/^\P{Cc}+$/u, "give a server's name");
/** A flow's id. Without one, the workflow picks the server's own. */
const flow = z.string().min(1).max(MAX_NAME_CHARS).optional();

export const jobRequestSchema = z.discriminatedUnion("kind", [
  z.strictObject({
    kind: z.literal("learn"),
    server,
    reads: names,
    followLinks: z.boolean().optional(),
    onPrompt: z.boolean().optional(),
  }),
  z.strictObject({ kind: z.literal("replay"), server, flow, threshold: z.number().min(0).max(1).optional() }),
  z.strictObject({ kind: z.literal("promote"), server, flow }),
  z.strictObject({ kind: z.literal("audit"), server, flow }),
  z.strictObject({ kind: z.literal("savings"), server, price: z.number().min(0).optional() }),
  z.strictObject({
    kind: z.literal("redact"),
    server,
    hashFields: names,
    countBy: name.optional(),
    keepShared: z.int().min(1).optional(),
    verify: z.boolean().optional(),
  }),
]);

export type JobRequest = z.infer<typeof jobRequestSchema>;
