import { errorFrame, type Frame } from "./frame.ts";
import type { RequestId } from "./message.ts";
import { MAX_MESSAGE_BYTES } from "./side.ts";

const EDGE_BYTES = 512;
const ID = String.raw`"id"\s*:\s*(-?\d+|"(?:[^"\\]|\\.)*")`;
const PLAIN_MEMBER = String.raw`"(?:jsonrpc|method)"\s*:\s*"[^"\\]*"`;
const ID_AT_HEAD = new RegExp(String.raw`^\s*\{\s*(?:${PLAIN_MEMBER}\s*,\s*)*${ID}`);
const ID_AT_TAIL = new RegExp(String.raw`,\s*${ID}\s*(?:,\s*${PLAIN_MEMBER}\s*)*\}\s*$`);
const RESPONSE_HEAD = new RegExp(String.raw`^\s*\{\s*(?:(?:${PLAIN_MEMBER}|${ID})\s*,\s*)*"(?:result|error)"`);

/** The two ends of a message that is too large to read. Writers put its id at one or the other. */
export class OversizedMessage {
  // Kept as bytes, since a piece may end inside a character.
  #head = Buffer.alloc(0);
  #tail = Buffer.alloc(0);

  add(piece: Buffer): void {
    this.#head = Buffer.concat([this.#head, piece.subarray(0, EDGE_BYTES - this.#head.length)]);
    this.#tail = Buffer.concat([this.#tail, piece.subarray(-EDGE_BYTES)]).subarray(-EDGE_BYTES);
  }

  get isResponse(): boolean {
    return RESPONSE_HEAD.test(this.#head.toString());
  }

  /** The id, if it stands before the bulk of the message. */
  get leadingId(): RequestId | undefined {
    return ID_AT_HEAD.exec(this.#head.toString())?.[1];
  }

  /** Only meaningful after the last piece. */
  get id(): RequestId | undefined {
    return this.leadingId ?? ID_AT_TAIL.exec(this.#tail.toString())?.[1];
  }
}

export class TooLarge extends Error {
  constructor() {
    super(`a message is over the limit of ${MAX_MESSAGE_BYTES / 2 ** 20} MiB`);
  }
}

/**
 * A `sendPiece` for HTTP, which a message over the size limit cannot cross. It discards the pieces, and at the last
 * gives an error under the message's own id, so that whoever waits is answered.
 */
export function oversizeRefuser(refuse: (error: Frame, kind: "request" | "response") => void) {
  let message = new OversizedMessage();
  return (bytes: Buffer, last: boolean): boolean => {
    message.add(bytes);
    if (!last) return true;
    const { id, isResponse } = message;
    const kind = isResponse ? "response" : "request";
    message = new OversizedMessage();
    if (id !== undefined)
      refuse(errorFrame(id, `The ${kind} could not be sent over HTTP: ${new TooLarge().message}`), kind);
    return true;
  };
}
