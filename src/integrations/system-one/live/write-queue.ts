import type { RequestId } from "../../../mcp/message.ts";
import { MAX_MESSAGE_BYTES } from "../../../mcp/side.ts";

/** With more writes waiting than this, or more bytes than one message may have, the host is made to wait. */
const MAX_WAITING_WRITES = 256;

export interface Waiting {
  /** Absent for what cannot be read. */
  id?: RequestId;
  bytes: number;
  /** Stops its judging, when it is cancelled. */
  stop?: AbortController;
  /** Set once it has a verdict, and called when all earlier writes have left the queue. */
  leave?: (cancelled: boolean) => void;
}

/** Keeps writes in the order that they came, whichever is judged first. */
export class WriteQueue {
  readonly #waiting = new Set<Waiting>();
  readonly #cancelled = new WeakSet<Waiting>();
  #bytes = 0;

  get isEmpty(): boolean {
    return this.#waiting.size === 0;
  }

  get isFull(): boolean {
    return this.#waiting.size > MAX_WAITING_WRITES || this.#bytes > MAX_MESSAGE_BYTES;
  }

  add(write: Waiting): void {
    this.#waiting.add(write);
    this.#bytes += write.bytes;
  }

  /** Without an id, cancels them all. */
  cancel(id?: RequestId): void {
    for (const write of this.#waiting) {
      if (id !== undefined && write.id !== id) continue;
      this.#cancelled.add(write);
      write.stop?.abort();
    }
  }

  release(): void {
    for (const write of this.#waiting) {
      if (!write.leave) return;
      this.#waiting.delete(write);
      this.#bytes -= write.bytes;
      write.leave(this.#cancelled.has(write));
    }
  }
}
