// The two passes: count every value, then write the copy.
import { join } from "node:path";
import { stringifyJson } from "../../../core/json/json.ts";
import type { Census } from "../../../core/redact/census.ts";
import { RecordWalk } from "../../../core/redact/walk/records.ts";
import type { Visitor } from "../../../core/redact/walk/visitor.ts";
import { writeFileAtomically } from "../../../storage/files/atomic.ts";
import { gzipped } from "../../../storage/files/text-file.ts";
import type { ImportOptions } from "../../../storage/importers/sessions.ts";
import { causeOf } from "../../../util/errors.ts";
import { type RedactionSource, recordsOf } from "./sources.ts";

const CHUNK_CHARS = 64 * 1024;

type Counted = { source: RedactionSource; records: number; sessions: number };

/** Gives the sources that were read to their end. The others are named, and left out with their side logs. */
export async function countSources(sources: RedactionSource[], census: Census, options: ImportOptions) {
  const counted = new Map<RedactionSource, Counted>();
  for (const source of sources) {
    if (source.beside && !counted.has(source.beside)) continue;
    const walk = new RecordWalk(source.kind, census);
    const count = { source, records: 0, sessions: 0 };
    try {
      for await (const { record, startsSession } of recordsOf(source, options)) {
        if (startsSession) {
          census.nextSession();
          count.sessions++;
        }
        walk.record(record);
        count.records++;
      }
      if (count.records > 0) counted.set(source, count);
    } catch (error) {
      options.onWarning(`left out ${source.path}: ${causeOf(error)}`);
    }
  }
  return [...counted.values()];
}

type CopyOptions = { out: string; server: string | undefined; signal: AbortSignal };

/** Writes one file's copy, whole or not at all. */
export async function writeCopy({ source, records }: Counted, redactor: Visitor, options: CopyOptions): Promise<void> {
  const { out, server, signal } = options;

  async function* chunks(): AsyncGenerator<string> {
    const walk = new RecordWalk(source.kind, redactor);
    let chunk = "";
    let left = records;
    for await (const { record } of recordsOf(source, { server, onWarning() {} })) {
      signal.throwIfAborted();
      const copy = walk.record(record);
      if (copy !== undefined) chunk += `${stringifyJson(copy)}\n`;
      // What an open session has logged since the first pass was not counted, so its named fields are not known.
      if (--left === 0) break;
      if (chunk.length < CHUNK_CHARS) continue;
      yield chunk;
      chunk = "";
    }
    yield chunk;
  }

  const content = source.name.endsWith(".gz") ? gzipped(chunks()) : chunks();
  await writeFileAtomically(join(out, source.name), content);
}
