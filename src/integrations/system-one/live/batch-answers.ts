import { Frame } from "../../../mcp/frame.ts";
import type { RequestId } from "../../../mcp/message.ts";

const MAX_OPEN_BATCHES = 256;

interface Batch {
  awaited: Set<RequestId>;
  answers: Frame[];
}

/** Puts the answers to a batch that was taken apart back into the one array that its host waits for. */
export class BatchAnswers {
  readonly #deliver: (frame: Frame) => void;
  readonly #batches = new Set<Batch>();

  constructor(deliver: (frame: Frame) => void) {
    this.#deliver = deliver;
  }

  expect(ids: RequestId[]): void {
    if (this.#batches.size >= MAX_OPEN_BATCHES) this.flush();
    if (ids.length > 0) this.#batches.add({ awaited: new Set(ids), answers: [] });
  }

  /** Passes a frame on to the host, or keeps it until its batch is whole. */
  take(frame: Frame): void {
    const message = this.#batches.size > 0 && !frame.isBatch ? frame.messages[0] : undefined;
    if (message?.kind !== "response" || !this.settle(message.id, frame)) this.#deliver(frame);
  }

  /** Stops waiting for a request: it has this answer, or it was cancelled. Returns false if no batch awaits it. */
  settle(id: RequestId, answer?: Frame): boolean {
    const batch = [...this.#batches].find(({ awaited }) => awaited.has(id));
    if (!batch) return false;
    batch.awaited.delete(id);
    if (answer) batch.answers.push(answer);
    if (batch.awaited.size === 0) this.#send(batch);
    return true;
  }

  /** Sends what has been gathered. Answers that come later go alone. */
  flush(): void {
    for (const batch of this.#batches) this.#send(batch);
  }

  #send(batch: Batch): void {
    this.#batches.delete(batch);
    if (batch.answers.length === 0) return;
    const items = batch.answers.map(({ bytes }) => bytes.toString().trim());
    const own = batch.answers.every(({ context }) => context.own);
    this.#deliver(new Frame(`[${items.join(",")}]`, { own, credential: batch.answers[0]?.context.credential }));
  }
}
