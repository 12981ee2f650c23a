import type { z } from "zod";
import { isJsonObject, tryParseJson } from "../../core/json/json.ts";
import { type FORMAT_VERSIONS, refuseNewer } from "../../util/format-versions.ts";
import { lostLetters } from "../files/encoding.ts";
import { streamLines } from "../files/text-file.ts";

/** A log without a header, so that any number of sessions can append to one file. Each line states its version. */
export interface SideLog<Line> {
  versionKey: keyof typeof FORMAT_VERSIONS;
  /** As in "the flow log". */
  title: string;
  /** What a line holds, as in "a judged write". */
  holds: string;
  schema: z.ZodType<Line>;
}

/** A torn last line is a normal end; any other damaged line is reported and skipped. Throws on a newer version. */
export async function* readSideLog<Line>(
  { versionKey, title, holds, schema }: SideLog<Line>,
  path: string,
  onWarning: (text: string) => void,
): AsyncGenerator<Line> {
  for await (const { text, number, ended } of streamLines(path, () => onWarning(lostLetters(path)))) {
    const record = tryParseJson(text);
    refuseNewer(record, `${title} ${path}`);
    const isOfKind = isJsonObject(record) && typeof record[versionKey] === "number";
    const line = isOfKind ? schema.safeParse(record).data : undefined;
    if (line) yield line;
    else if (ended) onWarning(`${path}, line ${number}: not ${holds}, so it was skipped`);
  }
}
