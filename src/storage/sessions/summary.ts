import { type Usage, usageOf } from "../../core/evaluate/savings/usage.ts";
import { callsOf, countTurns, type Episode, type Mode } from "../../core/sessions/episode.ts";
import { sumOf } from "../../util/collections.ts";
import { causeOf } from "../../util/errors.ts";
import { serverOfFileName } from "../files/home.ts";
import { effectsIn, readLog } from "./log.ts";
import { clipped, previewOf } from "./preview.ts";
import { searchTextOf } from "./search.ts";

const TITLE_CHARS = 200;

/** One conversation of a log, or a log that cannot be read. */
export interface SessionRow {
  id: string;
  /** The log's place in the data directory. */
  file: string;
  server: string;
  mode?: Mode;
  agent?: string;
  startedUnixMs: number;
  /** When its log was last written to. */
  changedUnixMs: number;
  durationMs: number;
  /** What the user first said, or else the first call. */
  title: string;
  turns: number;
  calls: number;
  writes: number;
  failures: number;
  /** The lookups that the agent was given. */
  lookups: number;
  /** Why the log cannot be read. */
  damage?: string;
}

export interface LogFile {
  path: string;
  /** Its place in the data directory: `logs/NAME/…`, or `logs/…` for one that was recorded there directly. */
  place: string;
  changedUnixMs: number;
}

export interface Summary {
  row: SessionRow;
  /** Which of the log's episodes it is. */
  episode: number;
  searchText: string;
  usage?: Usage;
}

export function summariseLogs(files: LogFile[]): Promise<Summary[][]> {
  return Promise.all(files.map((file) => summarise(file).catch((error) => [damaged(file, causeOf(error))])));
}

async function summarise(file: LogFile): Promise<Summary[]> {
  const { episodes, warnings } = await readLog(file.path);
  const damage = episodes.length === 0 && warnings.at(-1);
  if (damage) return [damaged(file, damage)];
  return episodes.map((episode, index) => {
    const blank = blankRow(file);
    const id = index > 0 ? `${blank.id}~${index + 1}` : blank.id;
    const row = { ...blank, ...countsOf(episode, blank), id, server: blank.server || (episode.domain ?? "") };
    const searchText = searchTextOf(episode, [id, row.server, episode.agent ?? ""]);
    return { row, episode: index, searchText, usage: usageOf(episode) };
  });
}

export function damaged(file: LogFile, damage: string): Summary {
  const row = { ...blankRow(file), damage };
  return { row, episode: 0, searchText: row.id.toLowerCase() };
}

function blankRow({ place, changedUnixMs }: LogFile): SessionRow {
  const parts = place.split("/").slice(1);
  return {
    // A compressed log keeps its ending, since the one that it was made from may still be there.
    id: parts.join("/").replace(/\.jsonl$/, ""),
    file: place,
    server: parts.length > 1 ? serverOfFileName(parts[0] ?? "") : "",
    startedUnixMs: changedUnixMs,
    changedUnixMs,
    durationMs: 0,
    title: parts.at(-1) ?? "",
    turns: 0,
    calls: 0,
    writes: 0,
    failures: 0,
    lookups: 0,
  };
}

function countsOf(episode: Episode, blank: SessionRow) {
  const calls = callsOf(episode);
  const effectOf = effectsIn(episode);
  const [first] = calls;
  const firstMs = first?.sentMs ?? 0;
  const lastMs = calls.reduce((last, call) => Math.max(last, call.answeredMs ?? call.sentMs ?? 0), firstMs);
  const request = episode.steps.flatMap((step) => (step.kind === "user" ? [step.text] : []))[0]?.trim();
  return {
    mode: episode.mode ?? "record",
    agent: episode.agent,
    // A host may start its servers hours before it first calls one.
    startedUnixMs: episode.startedUnixMs === undefined ? blank.startedUnixMs : episode.startedUnixMs + firstMs,
    durationMs: lastMs - firstMs,
    title: clipped(request || (first ? `${first.tool}(${previewOf(first.args)})` : ""), TITLE_CHARS),
    turns: countTurns(episode),
    calls: calls.length,
    writes: calls.filter(({ tool }) => effectOf(tool) === "write").length,
    failures: calls.filter(({ result }) => result?.failed).length,
    lookups: sumOf(calls, ({ lookups = [] }) => lookups.filter(({ delivered }) => delivered).length),
  };
}
