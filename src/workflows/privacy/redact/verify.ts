import { join } from "node:path";
import { lookupsOf } from "../../../core/flows/bindings.ts";
import type { Flow } from "../../../core/flows/format.ts";
import { learnFlow } from "../../../core/learn/learn.ts";
import { createLeakSearch } from "../../../core/redact/leaks.ts";
import type { Lexicon } from "../../../core/redact/lexicon.ts";
import { RecordWalk } from "../../../core/redact/walk/records.ts";
import { diffFlows } from "../../../core/review/diff.ts";
import { readTraining, type TrainingInput } from "../../inputs/training.ts";
import { type RedactionSource, recordsOf } from "./sources.ts";

export type Verification = Awaited<ReturnType<typeof verify>>;

export async function verify(sources: RedactionSource[], lexicon: Lexicon, input: TrainingInput & { out: string }) {
  const copies = sources.map(({ name, kind }) => ({ path: join(input.out, name), name, kind }));
  const leaks = await findLeaks(copies, lexicon, input.onWarning);
  const original = await learnFrom(sources, input, "the originals");
  // The copy holds one server's calls already.
  const copy = await learnFrom(copies, { ...input, server: undefined }, "the copy");
  const diff = [diffFlows(original, copy), diffFlows(copy, original)].find(({ needsReview }) => needsReview);
  // What `flow-diff` would ask a reviewer to look at, in one direction or else in the other.
  const flowChanges = diff?.changes.map(({ kind, text }) => `${text} (${kind})`) ?? [];
  // With no lookups in the originals, the flows are the same for a poor reason, so the count is reported.
  return { passed: leaks.length === 0 && !diff, leaks, lookups: lookupsOf(original).length, flowChanges };
}

async function learnFrom(files: RedactionSource[], input: TrainingInput, title: string): Promise<Flow> {
  const sessions = files.filter(({ kind }) => kind !== "side-log").map(({ path }) => path);
  const { sample, options } = await readTraining({ ...input, sessions }, `Learning from ${title}`);
  return learnFlow(sample, options).flow;
}

/** The first place of each hashed value that is still in the copy. */
async function findLeaks(copies: RedactionSource[], lexicon: Lexicon, onWarning: (text: string) => void) {
  const search = createLeakSearch(lexicon);
  const leaks = new Map<string, { file: string; line: number; value: string }>();
  for (const copy of copies) {
    const walk = new RecordWalk(copy.kind, search);
    search.label(copy.name);
    for await (const { record, line } of recordsOf(copy, { onWarning })) {
      walk.record(record);
      search.everywhere(record);
      for (const value of search.take()) if (!leaks.has(value)) leaks.set(value, { file: copy.path, line, value });
    }
  }
  return [...leaks.values()];
}
