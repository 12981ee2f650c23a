import type { IncomingMessage } from "node:http";
import { Frame } from "../frame.ts";
import { JSON_TYPE, mediaType, readBody, TooLarge } from "../http/body.ts";
import { PARSE_ERROR } from "../message.ts";
import { MAX_MESSAGE_BYTES } from "../side.ts";
import { busy, Rejection } from "./rejection.ts";

/** The request bodies that may be in memory at once, over all sessions. */
const MAX_INTAKE_BYTES = 2 * MAX_MESSAGE_BYTES;
/** A body up to this size is always let in, so that large ones cannot shut ordinary calls out. */
const SMALL_BODY_BYTES = 64 * 2 ** 10;

/** Reads the bodies of POSTs within one budget. */
export class Intake {
  #heldBytes = 0;

  /** The body counts against the budget until `use` has passed it on. */
  async read(request: IncomingMessage, credential: string | undefined, use: (frame: Frame) => Promise<void>) {
    if (mediaType(request) !== JSON_TYPE) throw new Rejection(415, `The Content-Type must be ${JSON_TYPE}.`);
    let held = 0;
    try {
      const body = await readBody(request, (bytes) => {
        held += bytes;
        this.#heldBytes += bytes;
        if (this.#heldBytes > MAX_INTAKE_BYTES && held > SMALL_BODY_BYTES) {
          throw busy(`The limit of ${MAX_INTAKE_BYTES / 2 ** 20} MiB of requests arriving at once is reached.`);
        }
      });
      const frame = new Frame(body, { credential });
      if (!frame.isJson) throw new Rejection(400, "The body is not JSON.", { code: PARSE_ERROR });
      if (frame.messages.length === 0) throw new Rejection(400, "The body is not a JSON-RPC message.");
      await use(frame);
    } catch (error) {
      throw error instanceof TooLarge ? new Rejection(413, `The request is refused: ${error.message}.`) : error;
    } finally {
      this.#heldBytes -= held;
    }
  }
}
