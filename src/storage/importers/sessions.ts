import { basename } from "node:path";
import { emptyIfTooDeep } from "../../core/json/depth.ts";
import { isJsonObject } from "../../core/json/json.ts";
import { listAt } from "../../core/json/members.ts";
import { callsOf, type Episode } from "../../core/sessions/episode.ts";
import { causeOf } from "../../util/errors.ts";
import { plural } from "../../util/text.ts";
import { lostLetters } from "../files/encoding.ts";
import { isSideLog } from "../files/side-logs.ts";
import { findFiles } from "./files.ts";
import { FORMATS } from "./formats/index.ts";
import { pickServer } from "./pick-server.ts";
import type { Damage, FileRecord, Format } from "./records/format.ts";
import { concat, streamRecords } from "./records/records.ts";
import { sessionLogFormat } from "./session-log/session-log.ts";

/** How far into a file we look for a record that tells its format. */
const MAX_OPENING_RECORDS = 64;
const MAX_WARNINGS_PER_FILE = 5;
const MAX_UNKNOWN_FILES_NAMED = 5;
const JSON_EXTENSION = /\.(?:jsonl?|ndjson)(?:\.gz)?$/i;

export interface ImportOptions {
  /** Told of each file or line that is skipped, and why. */
  onWarning(message: string): void;
  /** In transcripts that hold the calls of several MCP servers, the one whose calls to read. */
  server?: string | undefined;
}

export interface SourcedEpisode {
  episode: Episode;
  file: string;
  /** The id of the file's format. */
  format: string;
}

/** Streams the sessions in files and folders. A file that cannot be read is reported and skipped. */
export async function* importSessions(paths: string[], options: ImportOptions): AsyncGenerator<SourcedEpisode> {
  const unknown: string[] = [];
  for (const { path, named } of await findFiles(paths, options.onWarning)) {
    if (isSideLog(path)) continue;
    // A folder may hold anything. We only complain of what the user named, or what looks as if it were meant for us.
    const isExpected = named || JSON_EXTENSION.test(path);
    const records = streamRecords(path, () => isExpected && options.onWarning(lostLetters(path)));
    try {
      const { format, opening } = await readOpening(records);
      if (format) yield* readFile(path, format, concat(opening, records), options);
      else if (isExpected && !holdsNoSessions(opening, named)) unknown.push(path);
    } catch (error) {
      if (isExpected) options.onWarning(`skipped ${path}: ${causeOf(error)}`);
    } finally {
      await records.return(undefined);
    }
  }
  if (unknown.length > 0) options.onWarning(unknownFormat(unknown));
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

async function* readFile(
  file: string,
  format: Format,
  records: AsyncIterable<FileRecord>,
  { onWarning, server }: ImportOptions,
): AsyncGenerator<SourcedEpisode> {
  let read = 0;
  let skipped = 0;
  const skip = (damage: Damage) => {
    if (++skipped <= MAX_WARNINGS_PER_FILE) onWarning(`skipped part of ${file}: ${damage.message}`);
  };
  try {
    for await (const whole of format.read(records, { name: basename(file).replace(JSON_EXTENSION, ""), skip })) {
      read++;
      for (const call of callsOf(whole)) call.args = emptyIfTooDeep(call.args);
      const isMixed = server !== undefined && format !== sessionLogFormat;
      const episode = isMixed ? pickServer(whole, server, format.namesServers === true) : whole;
      if (episode) yield { episode, file, format: format.id };
    }
  } catch (error) {
    onWarning(`skipped ${read > 0 ? "the rest of " : ""}${file}: ${causeOf(error)}`);
  }
  const unsaid = skipped - MAX_WARNINGS_PER_FILE;
  if (unsaid > 0) onWarning(`skipped ${plural(unsaid, "more damaged line")} of ${file}`);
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

/** An empty file, or what is often kept beside sessions: one of our other files, or a tool list. */
function holdsNoSessions([first]: FileRecord[], named: boolean): boolean {
  if (!first) return true;
  const isOurs = isJsonObject(first.value) && Object.keys(first.value).some((key) => key.startsWith("stretto_"));
  return !named && (isOurs || listAt(first.value, "tools") !== undefined);
}

function unknownFormat(paths: string[]): string {
  const more = paths.length - MAX_UNKNOWN_FILES_NAMED;
  const names = paths.slice(0, MAX_UNKNOWN_FILES_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
  return `skipped ${names}: unknown format. stretto reads ${FORMATS.map(({ title }) => title).join(", ")}.`;
}
