import pLimit from "p-limit";
import type { DataLayout } from "../../../storage/files/home.ts";
import { groupBy } from "../../../util/collections.ts";
import { causeOf } from "../../../util/errors.ts";
import { byText } from "../../../util/text.ts";
import { within } from "../../../util/wait.ts";
import { placeOf } from "../files/confine.ts";
import { LogWatch } from "./log-watch.ts";
import { damaged, type LogFile, type Summary } from "./summary.ts";
import type { LogReader } from "./tasks.ts";

const FULL_LOOK_EVERY_MS = 20_000;
/** How long a request waits for new logs to be read, before it is answered without them. */
const PATIENCE_MS = 60_000;
const LOGS_PER_BATCH = 32;

export interface IndexedSession extends Summary {
  path: string;
}

interface Order {
  /** The newest first. */
  all: IndexedSession[];
  byServer: Map<string, IndexedSession[]>;
  byId: Map<string, IndexedSession>;
}

/** A summary of every session in the data directory. It lives in memory, so it never outlasts a deleted log. */
export class SessionIndex {
  readonly #layout: DataLayout;
  readonly #reader: LogReader;
  readonly #watch: LogWatch;
  readonly #logs = new Map<string, IndexedSession[]>();
  readonly #unread = new Map<string, LogFile>();
  readonly #inTurn = pLimit(1);
  #order: Order | undefined;
  #reading: Promise<void> = Promise.resolve();
  #isReadQueued = false;
  #fullLookUnixMs = 0;

  constructor(layout: DataLayout, reader: LogReader) {
    this.#layout = layout;
    this.#reader = reader;
    this.#watch = new LogWatch(layout);
  }

  get unreadLogs(): number {
    return this.#unread.size;
  }

  /** Catches up with the files. What is not read within `patienceMs` is read in the background. */
  async refresh(patienceMs = PATIENCE_MS): Promise<void> {
    await this.#inTurn(() => this.#look());
    await within(patienceMs, this.#reading);
  }

  /** Newest first. */
  sessions(server?: string): IndexedSession[] {
    const { all, byServer } = this.#ordered();
    return server === undefined ? all : (byServer.get(server) ?? []);
  }

  servers(): string[] {
    return [...this.#ordered().byServer.keys()].filter(Boolean).sort(byText);
  }

  /** By its id, or by the name of its log alone if no other has that. */
  find(id: string): IndexedSession | undefined {
    const { all, byId } = this.#ordered();
    if (byId.has(id)) return byId.get(id);
    const named = all.filter(({ row }) => row.id.endsWith(`/${id}`));
    return named.length === 1 ? named[0] : undefined;
  }

  inLog(path: string): IndexedSession[] {
    return this.#logs.get(path) ?? [];
  }

  async #look(): Promise<void> {
    const isFull = Date.now() - this.#fullLookUnixMs > FULL_LOOK_EVERY_MS;
    if (isFull) this.#fullLookUnixMs = Date.now();
    const changes = [...(await this.#watch.look(isFull))];
    // The newest are read first, since the first page shows them.
    for (const [path, state] of changes.sort((a, b) => (b[1]?.changedUnixMs ?? 0) - (a[1]?.changedUnixMs ?? 0))) {
      if (state) {
        this.#unread.set(path, { path, place: placeOf(this.#layout.home, path), changedUnixMs: state.changedUnixMs });
      } else {
        this.#unread.delete(path);
        this.#logs.delete(path);
        this.#order = undefined;
      }
    }
    if (changes.length === 0 || this.#isReadQueued) return;
    this.#isReadQueued = true;
    this.#reading = this.#reading.then(() => this.#read());
  }

  /** Reads the logs that are unread now, so that one which keeps growing cannot keep a request waiting. */
  async #read(): Promise<void> {
    this.#isReadQueued = false;
    const files = [...this.#unread.values()];
    for (let next = 0; next < files.length; next += LOGS_PER_BATCH) {
      const batch = files.slice(next, next + LOGS_PER_BATCH);
      const summaries = await this.#summarise(batch);
      for (const [at, file] of batch.entries()) {
        const { path } = file;
        // While it was read, it may have been deleted, or have grown.
        if (!this.#unread.has(path)) continue;
        if (this.#unread.get(path) === file) this.#unread.delete(path);
        this.#logs.set(path, summaries[at]?.map((summary) => ({ ...summary, path })) ?? []);
      }
      this.#order = undefined;
    }
  }

  /** A log too large for the memory ends the thread. The batch is then read one by one, so that only it is lost. */
  async #summarise(batch: LogFile[]): Promise<Summary[][]> {
    try {
      return await this.#reader.run("summariseLogs", batch);
    } catch (error) {
      if (batch.length === 1) return batch.map((file) => [damaged(file, `cannot read it: ${causeOf(error)}`)]);
      const summaries: Summary[][] = [];
      for (const file of batch) summaries.push(...(await this.#summarise([file])));
      return summaries;
    }
  }

  #ordered(): Order {
    if (this.#order) return this.#order;
    const all = [...this.#logs.values()].flat();
    all.sort(({ row: a }, { row: b }) => b.startedUnixMs - a.startedUnixMs || byText(b.id, a.id));
    const byServer = groupBy(all, ({ row }) => row.server);
    this.#order = { all, byServer, byId: new Map(all.map((session) => [session.row.id, session])) };
    return this.#order;
  }
}
