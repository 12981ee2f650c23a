import { Frame } from "./frame.ts";
import { MAX_MESSAGE_BYTES, type Receiver } from "./side.ts";

export const NEWLINE = 0x0a;
const CARRIAGE_RETURN = 0x0d;
const SPACE = 0x20;

/** Cuts a stream of bytes into lines. A line over the limit is handed on in pieces and never held whole. */
export class LineSplitter {
  readonly #receiver: Pick<Receiver, "frame" | "piece">;
  readonly #maxBytes: number;
  #held: Buffer[] = [];
  #heldBytes = 0;
  #oversized = false;

  constructor(receiver: Pick<Receiver, "frame" | "piece">, maxBytes = MAX_MESSAGE_BYTES) {
    this.#receiver = receiver;
    this.#maxBytes = maxBytes;
  }

  /** `tap` gets the bytes of each line ahead of its frame. */
  push(chunk: Buffer, tap?: (bytes: Buffer, endsLine: boolean) => void): void {
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline + 1;
      const bytes = end - start === chunk.length ? chunk : chunk.subarray(start, end);
      tap?.(bytes, newline >= 0);
      this.#take(bytes, newline >= 0);
      start = end;
    }
  }

  end(): void {
    if (this.#oversized) this.#take(Buffer.alloc(0), true);
    else if (this.#heldBytes > 0) this.#receiver.frame(new Frame(Buffer.concat(this.#release()), { unended: true }));
  }

  #take(bytes: Buffer, endsLine: boolean): void {
    if (this.#oversized || this.#heldBytes + bytes.length - Number(endsLine) > this.#maxBytes) {
      this.#oversized = !endsLine;
      for (const earlier of this.#release()) this.#receiver.piece(earlier, false);
      this.#receiver.piece(bytes, endsLine);
    } else if (endsLine) {
      this.#receiver.frame(new Frame(this.#heldBytes === 0 ? bytes : Buffer.concat([...this.#release(), bytes])));
    } else {
      this.#held.push(bytes);
      this.#heldBytes += bytes.length;
    }
  }

  #release(): Buffer[] {
    const held = this.#held;
    this.#held = [];
    this.#heldBytes = 0;
    return held;
  }
}

/** A frame's bytes without a line end, and with spaces for any line breaks inside, which JSON takes alike. */
export function singleLine(bytes: Buffer): Buffer {
  let end = bytes.length;
  if (bytes[end - 1] === NEWLINE) end--;
  if (bytes[end - 1] === CARRIAGE_RETURN) end--;
  const line = bytes.subarray(0, end);
  if (!line.includes(NEWLINE)) return line;
  return Buffer.from(line.map((byte) => (byte === NEWLINE || byte === CARRIAGE_RETURN ? SPACE : byte)));
}
