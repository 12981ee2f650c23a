import { z } from "zod";
import { FORMAT_VERSIONS, refuseNewer } from "../base/format-versions.ts";
import { isJsonObject, type Json, type JsonObject, stringifyJson, tryParseJson } from "../episode/json.ts";
import { lostLetters } from "./encoding.ts";
import { streamLines } from "./text-file.ts";

const { stretto_confirm_log } = FORMAT_VERSIONS;

const json = z.custom<Json>((value) => value !== undefined);

/** One judged write. There is no header, so that any number of sessions can append to one file. */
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

/** Undefined for a line that is damaged or of another kind. Throws on one from a newer stretto. */
export function parseConfirmLine(text: string, path: string): Confirmation | undefined {
  const line = tryParseJson(text);
  if (!isJsonObject(line) || typeof line.stretto_confirm_log !== "number") return undefined;
  refuseNewer(line, `the confirmation log ${path}`);
  return confirmationSchema.safeParse(line).data;
}

/** The judged writes of a log. A torn last line is a normal end; any other damaged line is reported and skipped. */
export async function* readConfirmLog(path: string, onWarning: (text: string) => void): AsyncGenerator<Confirmation> {
  for await (const { text, number, ended } of streamLines(path, () => onWarning(lostLetters(path)))) {
    const confirmation = parseConfirmLine(text, path);
    if (confirmation) yield confirmation;
    else if (ended) onWarning(`${path}, line ${number}: not a judged write, so it was skipped`);
  }
}
