import { Census, type Rules } from "../../../core/redact/census.ts";
import { createRedactor } from "../../../core/redact/redactor.ts";
import { looksPersonal, summarize, unmatchedFields } from "../../../core/redact/summary.ts";
import { readToolsFile } from "../../../storage/formats/tools-file.ts";
import { sumOf } from "../../../util/collections.ts";
import { StrettoError } from "../../../util/errors.ts";
import { sessionPaths } from "../../inputs/sessions.ts";
import type { TrainingInput } from "../../inputs/training.ts";
import { countSources, writeCopy } from "./copy.ts";
import { checkContents, refuseOverlap } from "./destination.ts";
import { findSources } from "./sources.ts";
import { verify } from "./verify.ts";

export const DEFAULT_KEEP_SHARED = 3;
export const MIN_SALT_CHARS = 16;

export interface RedactionInput extends TrainingInput, Partial<Rules> {
  out: string;
  salt: string | undefined;
  verify?: boolean;
  /** Runs the writing. Its signal stops it at the next record, and the file in hand is then removed. */
  whileWriting(write: (signal: AbortSignal) => Promise<void>): Promise<void>;
}

export type Redaction = Awaited<ReturnType<typeof runRedact>>;

export async function runRedact(input: RedactionInput) {
  const { out, salt = "", keepShared = DEFAULT_KEEP_SHARED, hashFields = [], countBy, server, onWarning } = input;
  if (salt.trim().length < MIN_SALT_CHARS) {
    throw new StrettoError(
      `cannot redact: STRETTO_REDACT_SALT ${salt ? `is shorter than ${MIN_SALT_CHARS} characters` : "is not set"}`,
      'Make a salt, and keep it secret:\n  export STRETTO_REDACT_SALT="$(openssl rand -hex 16)"',
    );
  }
  const rules = { keepShared, hashFields, countBy };
  const paths = sessionPaths(input);
  const { sources, others } = await findSources(paths, onWarning);
  await refuseOverlap([...paths, ...sources.map(({ path }) => path)], out);

  const census = new Census(rules);
  for (const tool of input.tools === undefined ? [] : await readToolsFile(input.tools)) census.declared(tool);
  const counted = await countSources(sources, census, { server, onWarning });
  if (counted.length === 0)
    throw new StrettoError(`found no sessions to redact in ${paths.join(", ")}`, "Check the path.");
  for (const { name, near } of unmatchedFields(census, rules)) {
    onWarning(`no session has a field "${name}".${near.length > 0 ? ` Did you mean ${near.join(" or ")}?` : ""}`);
  }

  const files = counted.map(({ source }) => source.name);
  await checkContents(out, files, onWarning);
  const lexicon = census.finish();
  const redactor = createRedactor(lexicon, salt);
  await input.whileWriting(async (signal) => {
    for (const file of counted) await writeCopy(file, redactor, { out, server, signal });
  });

  const copied = new Set(counted.map(({ source }) => source));
  const fields = summarize(census, lexicon);
  return {
    out,
    files,
    leftOut: [...others, ...sources.filter((source) => !copied.has(source)).map(({ path }) => path)],
    sessions: sumOf(counted, ({ sessions }) => sessions),
    /** With `--count-by`. Those whose sessions lack the field count as one. */
    people: rules.countBy === undefined ? undefined : census.population(),
    fields,
    dropped: Object.fromEntries(redactor.drops),
    looksPersonal: looksPersonal(fields),
    verification: input.verify ? await verify([...copied], lexicon, input) : undefined,
  };
}
