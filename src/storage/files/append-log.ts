import { constants } from "node:fs";
import { type FileHandle, mkdir, open } from "node:fs/promises";
import { dirname } from "node:path";
import { causeOf } from "../../util/errors.ts";
import { within } from "../../util/wait.ts";
import { PRIVATE_FILE_MODE, PRIVATE_FOLDER_MODE } from "./atomic.ts";

/** Lines are gathered for this long, so that a busy session costs few writes. */
const GATHER_MS = 10;
const RETRY_MS = 2000;
const MAX_QUEUED_BYTES = 32 * 2 ** 20;
const CLOSE_MS = 3000;
/** An open log is touched this often, which tells pruning to spare it. */
const TOUCH_MS = 60 * 60_000;
// Not blocking matters only for a pipe, where a reader that stalls would hold a thread and our exit.
const OPEN_FLAGS = constants.O_WRONLY | constants.O_CREAT | constants.O_APPEND | (constants.O_NONBLOCK ?? 0);

/**
 * A private file of lines that never makes its caller wait or fail. The file is created with the first line.
 * While the disk fails or lags, new lines are dropped whole; a line that was begun is finished when it recovers.
 */
export class AppendLog {
  readonly path: string;
  readonly #onFailure: (message: string) => void;
  /** Text is encoded with its batch, and not while a message is on its way. Until then a character counts as a byte. */
  readonly #queue: (Buffer | string)[] = [];
  #unwritten: Buffer[] = [];
  #queuedBytes = 0;
  #file: FileHandle | undefined;
  #timer: NodeJS.Timeout | undefined;
  #toucher: NodeJS.Timeout | undefined;
  #writing: Promise<void> | undefined;
  #failing = false;
  #closed = false;

  constructor(path: string, onFailure: (message: string) => void) {
    this.path = path;
    this.#onFailure = onFailure;
  }

  /** Queues the parts of one or more lines, newline included. Returns false if they were dropped. */
  append(...parts: (Buffer | string)[]): boolean {
    if (this.#failing || this.#closed) return false;
    if (this.#queuedBytes > MAX_QUEUED_BYTES) {
      this.#report("the disk is not keeping up");
      return false;
    }
    for (const part of parts) this.#enqueue(part);
    this.#schedule(GATHER_MS);
    return true;
  }

  /** Writes what is queued, and then a last line that is never dropped, within a bounded time. Never rejects. */
  async close(lastLine = ""): Promise<void> {
    if (lastLine) this.#enqueue(lastLine);
    this.#closed = true;
    clearTimeout(this.#timer);
    await within(CLOSE_MS, this.#finish());
  }

  #enqueue(part: Buffer | string): void {
    this.#queue.push(part);
    this.#queuedBytes += part.length;
  }

  async #finish(): Promise<void> {
    await this.#writing;
    await this.#flush();
    clearInterval(this.#toucher);
    await this.#file?.close().catch((error) => this.#report(causeOf(error)));
  }

  #schedule(delayMs: number): void {
    if (this.#timer || this.#closed) return;
    this.#timer = setTimeout(async () => {
      this.#writing = this.#flush();
      await this.#writing;
      this.#timer = undefined;
      if (this.#queuedBytes > 0) this.#schedule(this.#failing ? RETRY_MS : GATHER_MS);
    }, delayMs).unref();
  }

  async #flush(): Promise<void> {
    const bytes = this.#queuedBytes;
    if (bytes === 0) return;
    const encoded = this.#queue.splice(0).map((part) => (typeof part === "string" ? Buffer.from(part) : part));
    this.#unwritten = [...this.#unwritten, ...encoded];
    try {
      this.#file ??= await this.#open();
      while (this.#unwritten.length > 0) {
        const { bytesWritten } = await this.#file.writev(this.#unwritten);
        if (bytesWritten === 0) throw new Error("the disk took nothing");
        this.#unwritten = withoutFirst(bytesWritten, this.#unwritten);
      }
      this.#queuedBytes -= bytes;
      this.#failing = false;
    } catch (error) {
      this.#failing = true;
      this.#report(causeOf(error));
    }
  }

  async #open(): Promise<FileHandle> {
    await mkdir(dirname(this.path), { recursive: true, mode: PRIVATE_FOLDER_MODE });
    const file = await open(this.path, OPEN_FLAGS, PRIVATE_FILE_MODE);
    this.#toucher = setInterval(() => file.utimes(new Date(), new Date()).catch(() => {}), TOUCH_MS).unref();
    return file;
  }

  #report(cause: string): void {
    this.#onFailure(
      `cannot write the log ${this.path}: ${cause}. Calls go on; records are dropped until that is mended.`,
    );
  }
}

function withoutFirst(bytes: number, parts: Buffer[]): Buffer[] {
  let left = bytes;
  return parts.flatMap((part) => {
    const written = Math.min(left, part.length);
    left -= written;
    return written === part.length ? [] : part.subarray(written);
  });
}
