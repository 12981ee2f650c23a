import type { Readable, Writable } from "node:stream";
import type { Frame } from "./frame.ts";
import { LineSplitter, NEWLINE, singleLine } from "./lines.ts";
import type { Receiver, Side } from "./side.ts";

const LINE_END = Buffer.of(NEWLINE);

/** What both ends of the stdio transport share: one message a line over a pair of streams. */
export abstract class LineSide implements Side {
  protected readonly input: Readable;
  protected readonly output: Writable;
  #tap: ((bytes: Buffer, endsLine: boolean) => void) | undefined;
  /** Frames that wait for the last piece of a message. Undefined between messages. */
  #waiting: Frame[] | undefined;
  #lineIsOpen = false;
  #broken = false;

  constructor(input: Readable, output: Writable) {
    this.input = input;
    this.output = output;
    output.on("error", () => {
      this.#broken = true;
    });
  }

  /** A process's own stdout goes on calling itself writable after it has failed, and fails again with each write. */
  protected get canWrite(): boolean {
    return !this.#broken && this.output.writable;
  }

  abstract start(receiver: Receiver): void;
  abstract finish(): void;
  abstract close(hurry?: boolean): Promise<void>;

  tap(listener: (bytes: Buffer, endsLine: boolean) => void): void {
    this.#tap = listener;
  }

  send(frame: Frame): boolean {
    if (this.#waiting) {
      this.#waiting.push(frame);
      return true;
    }
    if (this.#lineIsOpen) this.#write(LINE_END);
    const { bytes, context } = frame;
    const isLine = context.unended || (bytes.length > 0 && bytes.indexOf(NEWLINE) === bytes.length - 1);
    return this.#write(isLine ? bytes : Buffer.concat([singleLine(bytes), LINE_END]));
  }

  sendPiece(bytes: Buffer, last: boolean): boolean {
    let ready = this.#write(bytes);
    const waiting = this.#waiting;
    this.#waiting = last ? undefined : (waiting ?? []);
    if (last && waiting) for (const frame of waiting) ready = this.send(frame);
    return ready;
  }

  pause(): void {
    this.input.pause();
  }

  resume(): void {
    this.input.resume();
  }

  /** Delivers the input's lines, and calls `ended` after the last. */
  protected read(receiver: Receiver, ended: () => void): void {
    const lines = new LineSplitter(receiver);
    let open = true;
    const end = () => {
      if (!open) return;
      open = false;
      this.#tap?.(Buffer.alloc(0), true);
      lines.end();
      ended();
    };
    this.input.on("data", (chunk: Buffer) => lines.push(chunk, this.#tap));
    this.input.on("end", end).on("close", end).on("error", end);
    // A broken output never drains, and whoever waits for it must go on.
    this.output.on("drain", () => receiver.drain()).on("close", () => receiver.drain());
    if (this.input.destroyed) queueMicrotask(end);
  }

  #write(bytes: Buffer): boolean {
    if (bytes.length === 0 || !this.canWrite) return true;
    this.#lineIsOpen = bytes[bytes.length - 1] !== NEWLINE;
    return this.output.write(bytes);
  }
}
