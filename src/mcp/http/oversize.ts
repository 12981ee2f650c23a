// A message over the size limit cannot cross HTTP, but whoever waits for it must still be answered.
import { errorFrame, Frame } from "../frame.ts";
import { INTERNAL_ERROR } from "../message.ts";
import { TooLarge } from "./body.ts";

/** Ample for the top level of a message, once the values nested in it are left out. */
const MAX_OUTLINE_BYTES = 4096;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;

/** Keeps the top level of a JSON object that passes in pieces, with every object or array inside it emptied. */
class Outline {
  readonly #kept: number[] = [];
  #depth = 0;
  #inString = false;
  #escaped = false;

  add(bytes: Buffer): void {
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes[at] ?? 0;
      const before = this.#depth;
      if (this.#escaped) this.#escaped = false;
      else if (byte === QUOTE) this.#inString = !this.#inString;
      else if (this.#inString) this.#escaped = byte === BACKSLASH;
      else if (byte === 0x7b || byte === 0x5b) this.#depth++;
      else if (byte === 0x7d || byte === 0x5d) this.#depth--;
      if ((before <= 1 || this.#depth <= 1) && this.#kept.length < MAX_OUTLINE_BYTES) this.#kept.push(byte);
    }
  }

  frame(): Frame {
    return new Frame(Buffer.from(this.#kept));
  }
}

/** A `sendPiece` that discards the pieces, and at the last gives an error under the message's own id. */
export function oversizeRefuser(refuse: (error: Frame, kind: "request" | "response") => void) {
  let outline = new Outline();
  return (bytes: Buffer, last: boolean): boolean => {
    outline.add(bytes);
    if (!last) return true;
    const [message] = outline.frame().messages;
    outline = new Outline();
    if (message && message.kind !== "notification") {
      const text = `The ${message.kind} could not be sent over HTTP: ${new TooLarge().message}`;
      refuse(errorFrame(message.id, text, INTERNAL_ERROR), message.kind);
    }
    return true;
  };
}
