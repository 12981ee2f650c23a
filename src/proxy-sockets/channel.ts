import type { Socket } from "node:net";
import { entryOf } from "../util/collections.ts";
import { catchUp, postpone } from "../util/postpone.ts";

/** A message of 100,000 characters fits, however it is escaped. */
const MAX_LINE_CHARS = 4 * 2 ** 20;
/** What may wait for a peer that has stopped reading. */
const MAX_UNSENT_BYTES = 4 * MAX_LINE_CHARS;

/** Starts a line that the peer need not read at once. */
const LATER_MARK = " ";

/** One line may go to several peers. */
const texts = new WeakMap<Line, string>();

export type Line = Record<string, unknown>;

/** JSON objects, one a line, over a local socket. Whatever goes wrong ends it. */
export class Channel {
  readonly #socket: Socket;
  readonly #timer: NodeJS.Timeout;
  /** Undefined stands for the end. */
  readonly #unread: (Line | undefined)[] = [];
  #reader: ((line: Line | undefined) => void) | undefined;
  #unended = "";

  /** It is closed after `lifetimeMs` at the latest. */
  constructor(socket: Socket, lifetimeMs: number) {
    this.#timer = setTimeout(() => socket.destroy(), lifetimeMs).unref();
    this.#socket = socket.setEncoding("utf8").on("error", () => {});
    socket.on("data", (chunk: string) => this.#take(chunk));
    socket.on("close", () => {
      clearTimeout(this.#timer);
      catchUp();
      this.#unread.push(undefined);
      this.#deliver();
    });
  }

  /** A line that `canWait` is postponed by the peer, so that it takes no core from a process that is woken next. */
  send(line: Line, canWait = false): void {
    this.#socket.write((canWait ? LATER_MARK : "") + entryOf(texts, line, () => `${JSON.stringify(line)}\n`));
    if (this.#socket.writableLength > MAX_UNSENT_BYTES) this.close();
  }

  /** Undefined once it has ended. */
  next(): Promise<Line | undefined> {
    return new Promise((resolve) => {
      this.#read((line) => {
        this.#reader = undefined;
        resolve(line);
      });
    });
  }

  ask(line: Line): Promise<Line | undefined> {
    this.send(line);
    return this.next();
  }

  /** Gives each line as it comes, for as long as both processes live. It does not keep this one alive. */
  follow(onLine: (line: Line) => void): Promise<void> {
    clearTimeout(this.#timer);
    this.#socket.unref();
    return new Promise((resolve) => {
      this.#read((line) => {
        if (line) return onLine(line);
        this.#reader = undefined;
        resolve();
      });
    });
  }

  /** Closes it once all has been sent. */
  end(): void {
    this.#socket.end();
  }

  close(): void {
    this.#socket.destroy();
  }

  #take(chunk: string): void {
    const lines = chunk.split("\n");
    lines[0] = this.#unended + lines[0];
    this.#unended = lines.pop() ?? "";
    if (this.#unended.length > MAX_LINE_CHARS) this.close();
    if (lines.every((line) => line.startsWith(LATER_MARK))) return void postpone(() => this.#parse(lines));
    catchUp();
    this.#parse(lines);
  }

  #parse(lines: string[]): void {
    try {
      for (const line of lines) this.#unread.push({ ...JSON.parse(line) });
    } catch {
      this.close();
    }
    this.#deliver();
  }

  #read(reader: (line: Line | undefined) => void): void {
    this.#reader = reader;
    this.#socket.resume();
    this.#deliver();
  }

  #deliver(): void {
    while (this.#reader && this.#unread.length > 0) this.#reader(this.#unread[0] && this.#unread.shift());
    if (this.#unread.length > 0) this.#socket.pause();
  }
}
