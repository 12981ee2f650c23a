import { z } from "zod";
import { isJsonObject, type Json, type JsonObject, stringifyJson } from "../../../core/json/json.ts";
import { readSideLog } from "../../../storage/formats/side-log.ts";
import { FORMAT_VERSIONS } from "../../../util/format-versions.ts";

const { stretto_confirm_log } = FORMAT_VERSIONS;

const json = z.custom<Json>((value) => value !== undefined);

/** One judged write. */
const confirmationSchema = z.object({
  session: z.string(),
  conversation: z.string().optional(),
  at_unix_ms: z.number(),
  /** The id of the host's request. */
  id: json,
  mode: z.enum(["log", "enforce"]),
  tool: z.string(),
  arguments: z.custom<JsonObject>(isJsonObject),
  /** Null without a conversation. */
  word_list: z.enum(["assent", "no-assent"]).nullable(),
  flagged: z.array(z.object({ argument: z.string(), value: z.string(), named: z.array(z.string()) })),
  /** The model's probability that the user agreed. Null without an answer, and `unanswered` says why. */
  probability: z.number().nullable(),
  threshold: z.number(),
  outcome: z.enum(["forwarded", "refused", "cancelled"]),
  unanswered: z.string().optional(),
  model: z.string().optional(),
  cache_key: z.string().optional(),
  cached: z.boolean().optional(),
  ms: z.number(),
});

export type Confirmation = z.infer<typeof confirmationSchema>;

/** The line for a judged write, without its newline. */
export function confirmLine(confirmation: Confirmation): string {
  const fields = Object.entries(confirmation).filter(([, value]) => value !== undefined);
  return stringifyJson({ stretto_confirm_log, ...Object.fromEntries(fields) });
}

export function readConfirmLog(path: string, onWarning: (text: string) => void): AsyncGenerator<Confirmation> {
  const kind = { versionKey: "stretto_confirm_log", title: "the confirmation log", holds: "a judged write" } as const;
  return readSideLog({ ...kind, schema: confirmationSchema }, path, onWarning);
}
