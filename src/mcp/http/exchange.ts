import type { ClientRequest } from "node:http";
import { Signal } from "../../util/wait.ts";
import type { Frame } from "../frame.ts";
import type { RequestId, Response } from "../message.ts";

/** One frame on its way to the server, and the wait for whatever answers it. Aborting closes its connection. */
export class Exchange extends AbortController {
  readonly frame: Frame;
  readonly unanswered = new Set<RequestId>();
  /** The request that the frame holds, unless it holds several. */
  readonly id: RequestId | undefined;
  /** Sees each answer first. Returns the frame to deliver, or nothing to keep it from the relay. */
  onAnswer: ((response: Response, frame: Frame) => Frame | undefined) | undefined;
  /** Fires when no request of the frame is open any more, or, for a frame without one, when it has been sent. */
  readonly settled = new Signal();
  aborted = false;
  #post: ClientRequest | undefined;

  constructor(frame: Frame) {
    super();
    this.frame = frame;
    for (const message of frame.messages) if (message.kind === "request") this.unanswered.add(message.id);
    this.id = this.unanswered.size === 1 ? [...this.unanswered][0] : undefined;
  }

  /** Has `abort` end the POST. Making and watching `signal` for that would add a tenth to each round trip. */
  readonly onPost = (post: ClientRequest): void => {
    this.#post = post;
    if (this.aborted) this.abort();
  };

  override abort(): void {
    this.aborted = true;
    super.abort();
    this.#post?.destroy(this.signal.reason);
  }
}
