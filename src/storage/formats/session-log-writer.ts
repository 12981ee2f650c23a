import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import type { HostBudget } from "../../core/sessions/budget.ts";
import type { EntryTags, RunnerEvent, Sender, Sink } from "../../runtime/events.ts";
import { FORMAT_VERSIONS } from "../../util/format-versions.ts";
import { timeStamp } from "../../util/text.ts";
import { AppendLog } from "../files/append-log.ts";

const { stretto_mcp_log } = FORMAT_VERSIONS;

const RAW_SLICE_BYTES = 2 ** 20;
/** A host that only probes the server leaves no log, unless its probes come to this much. */
const MAX_PRELUDE_BYTES = 64 * 1024;
/** A longer time between a header and its log is a change of the clock. */
const MAX_LATE_MS = 10_000;
const GAP = ',"event":"gap"}\n';
const ENTRY_END = Buffer.from("}\n");

export interface SessionHeader {
  session: string;
  started_unix_ms: number;
  /** Already scrubbed of credentials. */
  server_command: string[];
  domain: string | null;
  agent_model: string | null;
  host_session?: string;
  host_process?: string;
  server_name?: string;
  /** Under `--listen`: which conversations' names mean the same on every replica, all or only the unique ones. */
  joins?: "all" | "unique";
  /** Where no MCP client names itself in the log. */
  budget?: HostBudget;
}

/** Where a log's lines go. */
export type LineLog = Pick<AppendLog, "append" | "close">;

type Origin = Sender | "context";

/** The UTC start, the process, and under `--listen` the session's number. */
export function sessionId(startedUnixMs: number, ordinal?: number): string {
  const start = timeStamp(startedUnixMs);
  return `${start}-${process.pid}${ordinal === undefined ? "" : `-${ordinal}`}`;
}

/** The header and the entries read one clock. With two, a pause between their readings would shift the whole log. */
const steadyUs = () => Number(process.hrtime.bigint() / 1000n);

export class SessionLogWriter implements Sink {
  readonly #log: LineLog;
  /** The log's start by the machine's steady clock, which puts several servers' logs in one order. */
  readonly #clockUs: number;
  /** What waits for `begin`. Undefined once the file has been asked for. */
  #prelude: Buffer | undefined;
  #dropped = false;

  /** `to` is the folder for the log's file, or what takes its lines. */
  constructor(to: string | LineLog, header: SessionHeader, onFailure: (message: string) => void) {
    // On a busy machine the header's time has passed by now, and replicas' logs are put in order by it.
    const sinceHeaderMs = Date.now() - header.started_unix_ms;
    const lateMs = sinceHeaderMs > 0 && sinceHeaderMs < MAX_LATE_MS ? sinceHeaderMs : 0;
    this.#clockUs = steadyUs() - 1000 * lateMs;
    this.#log = typeof to === "string" ? new AppendLog(join(to, `${header.session}.jsonl`), onFailure) : to;
    this.#prelude = Buffer.from(`${JSON.stringify({ stretto_mcp_log, ...header, clock_us: this.#clockUs })}\n`);
  }

  emit(event: RunnerEvent): void {
    if (event.type === "message" || event.type === "raw") {
      if (!event.incidental) this.#begin();
      if (event.type === "raw") this.#raw(event.from, event.line);
      else this.#message(event.from, event.json, event.tags);
    } else if (event.type === "said") {
      this.#message("context", Buffer.from(JSON.stringify(event.utterance)), {
        conversation: event.conversation.label,
      });
    } else if (event.type === "turn" || event.type === "reset" || event.type === "write") {
      this.#append("context", { conversation: event.conversation.label }, `,"event":"${event.type}"}\n`);
    } else if (event.type === "usage") {
      const used = JSON.stringify({ event: "usage", model: event.model, usage: event.usage });
      this.#append("context", { conversation: event.conversation.label }, `,${used.slice(1)}\n`);
    } else if (event.type === "rules") {
      const rules = JSON.stringify({ event: "rules", held_back: event.heldBack, max_size: event.maxSize });
      this.#append("proxy", { conversation: event.conversation.label }, `,${rules.slice(1)}\n`);
    } else if (event.type === "mode") {
      this.#append("proxy", event.tags, ',"event":"mode"}\n');
    } else if (event.type === "gap") {
      this.#begin();
      this.#dropped = false;
      this.#append("proxy", undefined, GAP);
    }
  }

  /** Creates the file. Until the first message that is not a probe, entries are held in memory. */
  #begin(): void {
    if (this.#prelude) this.#log.append(this.#prelude);
    this.#prelude = undefined;
  }

  /** `json` must be valid JSON on one line. It is embedded as it is, except that bytes which are not UTF-8 are replaced. */
  #message(from: Origin, json: Buffer, tags?: EntryTags): void {
    this.#append(from, tags, ',"message":', [isUtf8(json) ? json : json.toString(), ENTRY_END]);
  }

  /** A line that is not JSON. It is escaped slice by slice, since escapes can make it six times as long. */
  #raw(from: Sender, line: Buffer): void {
    const decoder = new StringDecoder();
    const escaped = (text: string) => Buffer.from(JSON.stringify(text).slice(1, -1));
    const slices: Buffer[] = [];
    for (let at = 0; at < line.length; at += RAW_SLICE_BYTES) {
      slices.push(escaped(decoder.write(line.subarray(at, at + RAW_SLICE_BYTES))));
    }
    this.#append(from, undefined, ',"raw":"', [...slices, escaped(decoder.end()), '"}\n']);
  }

  close(): Promise<void> {
    return this.#log.close(this.#dropped ? opening(this.#elapsedMs(), "proxy") + GAP : "");
  }

  #elapsedMs(): number {
    return Math.floor((steadyUs() - this.#clockUs) / 1000);
  }

  #append(from: Origin, tags: EntryTags | undefined, text: string, rest: (Buffer | string)[] = []): void {
    const atUs = steadyUs() - this.#clockUs;
    const atMs = Math.floor(atUs / 1000);
    const us = from === "client" || from === "context" ? atUs % 1000 : undefined;
    const gap = this.#dropped ? opening(atMs, "proxy") + GAP : "";
    const parts = [gap + opening(atMs, from, tags, us) + text, ...rest];
    if (this.#prelude) {
      this.#prelude = Buffer.concat([this.#prelude, ...parts.map((part) => Buffer.from(part))]);
      if (this.#prelude.length > MAX_PRELUDE_BYTES) this.#begin();
    } else {
      this.#dropped = !this.#log.append(...parts);
    }
  }
}

function opening(atMs: number, from: Origin, tags?: EntryTags, us?: number): string {
  let text = `{"t_ms":${atMs}${us === undefined ? "" : `,"us":${us}`},"from":"${from}"`;
  if (tags?.conversation !== undefined) text += `,"conversation":${JSON.stringify(tags.conversation)}`;
  if (tags?.mode) text += `,"mode":"${tags.mode}"`;
  if (tags?.holdoutShare !== undefined) text += `,"holdout_share":${tags.holdoutShare}`;
  if (tags?.on !== undefined) text += `,"on":${JSON.stringify(tags.on)}`;
  if (tags?.waitedMs !== undefined) text += `,"waited_ms":${Math.floor(tags.waitedMs)}`;
  if (tags?.via !== undefined) text += `,"via":${JSON.stringify(tags.via)}`;
  return tags?.for === undefined ? text : `${text},"for":${tags.for}`;
}
