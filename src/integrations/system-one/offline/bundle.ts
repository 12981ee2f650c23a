import { z } from "zod";
import { writeFileAtomically } from "../../../storage/files/atomic.ts";
import { claimOutput } from "../../../storage/files/output-file.ts";
import { gzipped } from "../../../storage/files/text-file.ts";
import { rememberPlaces } from "../../../storage/formats/places.ts";
import { causeOf, StrettoError } from "../../../util/errors.ts";
import { FORMAT_VERSIONS, refuseNewer } from "../../../util/format-versions.ts";
import { responseSchema } from "../model/answer.ts";
import { type AnswerCache, KEY_PATTERN } from "../model/cache.ts";
import { readJsonLines } from "./json-lines.ts";

const { stretto_answer } = FORMAT_VERSIONS;
const lineSchema = responseSchema.extend({ key: z.string().regex(KEY_PATTERN) });

/** Writes every sound answer of the cache to one gzipped file, in the order of their keys. */
export async function exportAnswers(cache: AnswerCache, path: string): Promise<{ answers: number; damaged: number }> {
  const target = await claimOutput(path, { title: "an answer bundle", opening: /^\{"stretto_answer":\d+,"key":/ });
  const counts = { answers: 0, damaged: 0 };
  async function* lines() {
    try {
      for await (const key of cache.keys()) {
        const response = await cache.find(key);
        if (response === "newer") continue;
        counts[response ? "answers" : "damaged"]++;
        if (response) yield `${JSON.stringify({ stretto_answer, key, ...response })}\n`;
      }
    } catch (error) {
      throw new StrettoError(`cannot read the cache ${cache.folder}: ${causeOf(error)}`, "Check --oracle-cache.");
    }
    if (counts.answers === 0) {
      throw new StrettoError(`the cache ${cache.folder} holds no answers`, "Name another with --oracle-cache.");
    }
  }
  await writeFileAtomically(target, gzipped(lines()));
  await rememberPlaces([path]);
  return counts;
}

/** Adds a bundle's answers to the cache. An answer that the cache already has is kept. */
export async function importAnswers(cache: AnswerCache, path: string, warn: (text: string) => void) {
  const counts = { imported: 0, alreadyCached: 0, damaged: 0 };
  let firstDamaged: number | undefined;
  for await (const { value, line } of readJsonLines(path, "the answer bundle", warn)) {
    refuseNewer(value, `the answer bundle ${path}`);
    const entry = lineSchema.safeParse(value).data;
    if (!entry) {
      counts.damaged++;
      firstDamaged ??= line;
    } else if (await cache.find(entry.key)) {
      counts.alreadyCached++;
    } else {
      const { key, ...response } = entry;
      await cache.put(key, response);
      counts.imported++;
    }
  }
  if (counts.imported + counts.alreadyCached === 0) {
    throw new StrettoError(`cannot import ${path}: it holds no answers`, "Give a file that export-answers wrote.");
  }
  await rememberPlaces([cache.folder]);
  if (firstDamaged) warn(`${path}: skipped ${counts.damaged} of its lines as damaged, from line ${firstDamaged} on`);
  return counts;
}
