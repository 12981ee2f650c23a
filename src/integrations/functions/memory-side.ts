import { Frame } from "../../mcp/frame.ts";
import type { Message } from "../../mcp/message.ts";
import type { Receiver, Side } from "../../mcp/side.ts";

/** A peer of the proxy that lives in this process, so that messages are handed over and never wait in a pipe. */
export class MemorySide implements Side {
  readonly #onMessage: (message: Message, frame: Frame) => void;
  #receiver: Receiver | undefined;

  /** @param onMessage gets what the proxy sends to this peer */
  constructor(onMessage: (message: Message, frame: Frame) => void) {
    this.#onMessage = onMessage;
  }

  /** Sends the proxy a message from this peer. Its members come as JSON text, so nothing here can fail on them. */
  emit(members: string): void {
    this.#receiver?.frame(new Frame(`{"jsonrpc":"2.0",${members}}`));
  }

  start(receiver: Receiver): void {
    this.#receiver = receiver;
  }

  send(frame: Frame): boolean {
    for (const message of frame.messages) this.#onMessage(message, frame);
    return true;
  }

  async close(): Promise<void> {
    const receiver = this.#receiver;
    this.#receiver = undefined;
    receiver?.end({ reason: "the session was closed", status: 0 });
  }

  // Whole messages pass at once, so there is nothing to piece together, hold back or flush.
  sendPiece = (): boolean => true;
  pause(): void {}
  resume(): void {}
  finish(): void {}
}
