import { join } from "node:path";
import { lookupsOf } from "../../core/flows/bindings.ts";
import type { Flow } from "../../core/flows/format.ts";
import { LeakSearch } from "../../core/redact/leaks.ts";
import type { Lexicon } from "../../core/redact/lexicon.ts";
import { RecordWalk } from "../../core/redact/walk/records.ts";
import { diffFlows } from "../../core/review/diff.ts";
import { type RedactionSource, recordsOf } from "./sources.ts";

export interface Leak {
  file: string;
  line: number;
  value: string;
}

export interface Verification {
  passed: boolean;
  /** The first place of each hashed value that is still in the copy. */
  leaks: Leak[];
  /** How many lookups the originals teach. With none, the flows are the same for a poor reason. */
  lookups: number;
  /** What `flow-diff` would ask a reviewer to look at, in one direction or else in the other. */
  flowChanges: string[];
}

/** Learns a flow from one side's files of sessions. */
export type Teacher = (files: string[], side: "the originals" | "the copy") => Promise<Flow>;

interface VerifyOptions {
  out: string;
  teach: Teacher;
  onWarning(text: string): void;
}

export async function verify(
  sources: RedactionSource[],
  lexicon: Lexicon,
  options: VerifyOptions,
): Promise<Verification> {
  const { out, teach, onWarning } = options;
  const copies = sources.map(({ name, kind }) => ({ path: join(out, name), name, kind }));
  const leaks = await findLeaks(copies, lexicon, onWarning);
  const original = await teach(sessionFiles(sources), "the originals");
  const copy = await teach(sessionFiles(copies), "the copy");
  const diff = [diffFlows(original, copy), diffFlows(copy, original)].find(({ needsReview }) => needsReview);
  const flowChanges = diff?.changes.map(({ kind, text }) => `${text} (${kind})`) ?? [];
  return { passed: leaks.length === 0 && !diff, leaks, lookups: lookupsOf(original).length, flowChanges };
}

function sessionFiles(files: RedactionSource[]): string[] {
  return files.filter(({ kind }) => kind !== "side-log").map(({ path }) => path);
}

async function findLeaks(
  copies: RedactionSource[],
  lexicon: Lexicon,
  onWarning: (text: string) => void,
): Promise<Leak[]> {
  const search = new LeakSearch(lexicon);
  const leaks = new Map<string, Leak>();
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
