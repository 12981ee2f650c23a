import { basename } from "node:path";
import { causeOf } from "../../base/errors.ts";
import type { Episode } from "../../episode/episode.ts";
import { type FoundFile, findFiles, isSideLog } from "./files.ts";
import type { Damage, FileRecord, Format } from "./format.ts";
import { episodesFormat } from "./formats/episodes.ts";
import { streamRecords } from "./records.ts";
import { sessionLogFormat } from "./session-log/session-log.ts";

/** Every format that we read. The first to recognise a file reads it. */
export const FORMATS: Format[] = [sessionLogFormat, episodesFormat];

/** How far into a file we look for a record that tells its format. */
const MAX_OPENING_RECORDS = 64;

export interface ReadOptions {
  /** Told of each file or line that is skipped, and why. */
  onWarning(message: string): void;
  /** In transcripts that hold the calls of several MCP servers, the one whose calls to read. */
  server?: string | undefined;
}

export interface Session {
  episode: Episode;
  file: string;
  /** The id of the file's format. */
  format: string;
}

/** Streams the sessions in files and folders. A file that cannot be read is reported and skipped. */
export async function* readSessions(paths: string[], options: ReadOptions): AsyncGenerator<Session> {
  for (const file of await findFiles(paths, options.onWarning)) {
    if (!isSideLog(file.path)) yield* readFile(file, options);
  }
}

/** The format of a file, or undefined if it holds no sessions that we can read. */
export async function detectFormat(path: string): Promise<Format | undefined> {
  if (isSideLog(path)) return undefined;
  const records = streamRecords(path);
  try {
    return (await readOpening(records)).format;
  } catch {
    return undefined;
  } finally {
    await records.return(undefined);
  }
}

async function* readFile({ path }: FoundFile, { onWarning, server }: ReadOptions): AsyncGenerator<Session> {
  const records = streamRecords(path);
  let started = false;
  try {
    const { format, opening } = await readOpening(records);
    if (!format) {
      const titles = FORMATS.map(({ title }) => title).join(", ");
      if (opening.length > 0) onWarning(`skipped ${path}: its format is unknown. stretto reads ${titles}.`);
      return;
    }
    const name = basename(path).replace(/(?:\.(?:jsonl?|ndjson))?(?:\.gz)?$/, "");
    const skip = (damage: Damage) => onWarning(`skipped part of ${path}: ${damage.message}`);
    for await (const episode of format.read(concat(opening, records), { name, server, skip })) {
      started = true;
      yield { episode, file: path, format: format.id };
    }
  } catch (error) {
    onWarning(`skipped ${started ? "the rest of " : ""}${path}: ${causeOf(error)}`);
  } finally {
    await records.return(undefined);
  }
}

async function readOpening(records: AsyncIterator<FileRecord>): Promise<{ format?: Format; opening: FileRecord[] }> {
  const opening: FileRecord[] = [];
  while (opening.length < MAX_OPENING_RECORDS) {
    const next = await records.next();
    if (next.done) break;
    opening.push(next.value);
    const { value } = next.value;
    const format = value === undefined ? undefined : FORMATS.find((format) => format.recognises(value));
    if (format) return { format, opening };
  }
  return { opening };
}

async function* concat<Item>(first: Item[], rest: AsyncIterable<Item>): AsyncGenerator<Item> {
  yield* first;
  yield* rest;
}
