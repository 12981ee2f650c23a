import { Census, type Rules } from "../../core/redact/census.ts";
import { Redactor } from "../../core/redact/redactor.ts";
import { type FieldSummary, looksPersonal, summarize, unmatchedFields } from "../../core/redact/summary.ts";
import { readToolsFile } from "../../storage/formats/tools-file.ts";
import { sumOf } from "../../util/collections.ts";
import { StrettoError } from "../../util/errors.ts";
import { countSources, writeCopy } from "./copy.ts";
import { checkContents, refuseOverlap } from "./destination.ts";
import { findSources } from "./sources.ts";
import { type Teacher, type Verification, verify } from "./verify.ts";

export interface RedactionRequest {
  paths: string[];
  out: string;
  salt: string;
  rules: Rules;
  tools?: string;
  server?: string;
  /** Given to verify the copy. */
  teach?: Teacher;
  /** Runs the writing. Its signal stops it at the next record, and the file in hand is then removed. */
  whileWriting(write: (signal: AbortSignal) => Promise<void>): Promise<void>;
  onWarning(text: string): void;
}

export interface Redaction {
  out: string;
  files: string[];
  leftOut: string[];
  sessions: number;
  /** With `--count-by`. Those whose sessions lack the field count as one. */
  people?: number;
  fields: FieldSummary[];
  dropped: Record<string, number>;
  looksPersonal: string[];
  verification?: Verification;
}

export async function redact(request: RedactionRequest): Promise<Redaction> {
  const { paths, out, rules, server, teach, onWarning } = request;
  const { sources, others } = await findSources(paths, onWarning);
  await refuseOverlap([...paths, ...sources.map(({ path }) => path)], out);

  const census = new Census(rules);
  for (const tool of request.tools === undefined ? [] : await readToolsFile(request.tools)) census.declared(tool);
  const counted = await countSources(sources, census, { server, onWarning });
  if (counted.length === 0)
    throw new StrettoError(`found no sessions to redact in ${paths.join(", ")}`, "Check the path.");
  for (const { name, near } of unmatchedFields(census, rules)) {
    onWarning(`no session has a field "${name}".${near.length > 0 ? ` Did you mean ${near.join(" or ")}?` : ""}`);
  }

  const files = counted.map(({ source }) => source.name);
  await checkContents(out, files, onWarning);
  const lexicon = census.finish();
  const redactor = new Redactor(lexicon, request.salt);
  await request.whileWriting(async (signal) => {
    for (const file of counted) await writeCopy(file, redactor, { out, server, signal });
  });

  const copied = new Set(counted.map(({ source }) => source));
  const fields = summarize(census, lexicon);
  return {
    out,
    files,
    leftOut: [...others, ...sources.filter((source) => !copied.has(source)).map(({ path }) => path)],
    sessions: sumOf(counted, ({ sessions }) => sessions),
    people: rules.countBy === undefined ? undefined : census.population(),
    fields,
    dropped: Object.fromEntries(redactor.drops),
    looksPersonal: looksPersonal(fields),
    verification: teach && (await verify([...copied], lexicon, { out, teach, onWarning })),
  };
}
