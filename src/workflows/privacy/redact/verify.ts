import { join } from "node:path";
import { replay } from "../../../core/evaluate/replay.ts";
import { lookupsOf } from "../../../core/flows/bindings.ts";
import type { Flow } from "../../../core/flows/format.ts";
import { learnFlow } from "../../../core/learn/learn.ts";
import { createLeakSearch } from "../../../core/redact/leaks.ts";
import type { Lexicon } from "../../../core/redact/lexicon.ts";
import { RecordWalk } from "../../../core/redact/walk/records.ts";
import { diffFlows } from "../../../core/review/diff.ts";
import { readTraining, type TrainingInput } from "../../inputs/training.ts";
import { type RedactionSource, recordsOf } from "./sources.ts";

/** Of all LLM turns. */
const MINOR_SHARE = 0.005;

export type Verification = Awaited<ReturnType<typeof verify>>;

export async function verify(sources: RedactionSource[], lexicon: Lexicon, input: TrainingInput & { out: string }) {
  const copies = sources.map(({ name, kind }) => ({ path: join(input.out, name), name, kind }));
  const leaks = await findLeaks(copies, lexicon, input.onWarning);
  const original = await learnFrom(sources, input, "the originals");
  // The copy holds one server's calls already.
  const copy = await learnFrom(copies, { ...input, server: undefined }, "the copy");
  const diff = [diffFlows(original.flow, copy.flow), diffFlows(copy.flow, original.flow)].find((it) => it.needsReview);
  const changes = diff?.changes.map(({ kind, text }) => `${text} (${kind})`) ?? [];
  const sourceChanged = diff?.changes.some(({ kind }) => kind === "changed-source");
  // Hashing hides what values look like, so the same lookups on a message may find other values.
  const mayDiffer = diff !== undefined || original.flow.on_prompt !== undefined;
  const isSame = !mayDiffer || (!sourceChanged && savesTheSame(original, copy.flow));
  if (!isSame && original.flow.on_prompt)
    changes.push("it saves another share of turns, since it cannot learn what hashed values look like in a message");
  return {
    passed: leaks.length === 0 && isSame,
    leaks,
    /** How many lookups the originals teach. With none, the flows are the same for a poor reason. */
    lookups: lookupsOf(original.flow).length,
    /** What `flow-diff` would ask a reviewer to look at, in one direction or else in the other. */
    flowChanges: isSame ? [] : changes,
    /** The same, where no source changed and both flows save about as much on the original sessions. */
    minorChanges: isSame ? changes : [],
  };
}

/** Hashing a value hides the words in it. That shifts weights a little, which can tip a lookup that barely pays. */
function savesTheSame({ flow, episodes, tools }: Awaited<ReturnType<typeof learnFrom>>, other: Flow): boolean {
  const [was, is] = [replay(flow, episodes, { tools }), replay(other, episodes, { tools })];
  return Math.max(Math.abs(is.saved - was.saved), Math.abs(is.net - was.net)) < MINOR_SHARE;
}

async function learnFrom(files: RedactionSource[], input: TrainingInput, title: string) {
  const sessions = files.filter(({ kind }) => kind !== "side-log").map(({ path }) => path);
  const { sample, options } = await readTraining({ ...input, sessions }, `Learning from ${title}`);
  return { flow: learnFlow(sample, options).flow, episodes: sample.episodes(), tools: options.tools };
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
