import { join } from "node:path";
import { callsOf } from "../../../episode/episode.ts";
import { lookupsOf } from "../../../flow/binding/describe.ts";
import type { Flow } from "../../../flow/format.ts";
import { learnFlow } from "../../../flow/learn/learn.ts";
import { TrainingSample } from "../../../flow/learn/sample.ts";
import { diffFlows } from "../../../flow/review/diff.ts";
import { LeakSearch } from "../../../privacy/leaks.ts";
import type { Lexicon } from "../../../privacy/lexicon.ts";
import { RecordWalk } from "../../../privacy/walk/records.ts";
import { scanInputs } from "../../inputs.ts";
import { learnOptionsOf } from "../../learning/learn-options.ts";
import { warn } from "../../output.ts";
import { startProgress } from "../../progress.ts";
import type { Request } from "./run.ts";
import { recordsOf, type Source } from "./sources.ts";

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

export async function verify(sources: Source[], lexicon: Lexicon, request: Request): Promise<Verification> {
  const copies = sources.map(({ name, kind }) => ({ path: join(request.out, name), name, kind }));
  const leaks = await findLeaks(copies, lexicon);
  const original = await flowOf(sources, "the originals", request);
  const copy = await flowOf(copies, "the copy", { ...request, server: undefined });
  const diff = [diffFlows(original, copy), diffFlows(copy, original)].find(({ needsReview }) => needsReview);
  const flowChanges = diff?.changes.map(({ kind, text }) => `${text} (${kind})`) ?? [];
  return { passed: leaks.length === 0 && !diff, leaks, lookups: lookupsOf(original).length, flowChanges };
}

async function flowOf(files: Source[], what: string, { tools, server, reads }: Request): Promise<Flow> {
  const sessions = files.filter(({ kind }) => kind !== "side-log").map(({ path }) => path);
  const sample = new TrainingSample();
  const called = new Set<string>();
  const listed = await scanInputs(undefined, { sessions, tools, server }, ({ episode }) => {
    sample.add(episode);
    for (const { tool } of callsOf(episode)) called.add(tool);
  });
  const progress = startProgress();
  const { flow } = learnFlow(sample, {
    ...learnOptionsOf({ reads, features: true }, listed, called),
    onProgress: (done, total) => progress.update(`Learning from ${what}`, done, total),
  });
  progress.end();
  return flow;
}

async function findLeaks(copies: Source[], lexicon: Lexicon): Promise<Leak[]> {
  const search = new LeakSearch(lexicon);
  const leaks = new Map<string, Leak>();
  for (const copy of copies) {
    const walk = new RecordWalk(copy.kind, search);
    search.label(copy.name);
    for await (const { record, line } of recordsOf(copy, { onWarning: warn })) {
      walk.record(record);
      search.everywhere(record);
      for (const value of search.take()) if (!leaks.has(value)) leaks.set(value, { file: copy.path, line, value });
    }
  }
  return [...leaks.values()];
}
