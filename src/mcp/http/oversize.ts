import { errorFrame, type Frame } from "../frame.ts";
import { OversizedMessage } from "../oversized.ts";
import { TooLarge } from "./body.ts";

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
