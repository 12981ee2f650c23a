import { sumOf } from "../../base/collections.ts";
import { cancelledIds, errorFrame, Frame } from "../../mcp/frame.ts";
import type { Request, RequestId } from "../../mcp/message.ts";
import { OversizedMessage } from "../../mcp/oversized.ts";
import { statelessRevision } from "../../mcp/revision.ts";
import { MAX_MESSAGE_BYTES, type Receiver } from "../../mcp/side.ts";
import { childrenOf, rootSpan } from "../../mcp/spans.ts";
import { guarded, warnOnce } from "../stderr.ts";
import { BatchAnswers } from "./batch-answers.ts";
import type { Arrival, Verdict } from "./judge.ts";
import { WatchingGate } from "./watching-gate.ts";

/** With more writes waiting than this, or more bytes than one message may have, the host is made to wait. */
const MAX_HELD_WRITES = 256;

interface Held {
  write: Arrival;
  /** The call by itself, as the server would get it. */
  frame: Frame;
  stop: AbortController;
  judged: boolean;
  verdict?: Verdict;
  cancelled: boolean;
}

/**
 * `--confirm-judge enforce`: writes wait for their verdicts and go on in the order that they came. Known reads
 * and all other messages pass them.
 */
export class EnforcingGate extends WatchingGate {
  readonly #held: Held[] = [];
  readonly #answers = new BatchAnswers((frame) => this.#receiver?.frame(frame));
  #receiver: Receiver | undefined;
  #unread: { message: OversizedMessage; refused: boolean } | undefined;
  #finished = false;

  override start(receiver: Receiver): void {
    this.#receiver = receiver;
    this.server.start({
      frame: (frame) => this.#answers.take(frame),
      piece: (bytes, last) => {
        // It may be an answer that a batch is waiting for.
        this.#answers.flush();
        receiver.piece(bytes, last);
      },
      drain: () => receiver.drain(),
      end: (ending) => {
        this.#cancel(() => true);
        this.#answers.flush();
        receiver.end(ending);
      },
    });
  }

  override send(frame: Frame): boolean {
    const unreadable = !frame.isJson && frame.bytes.includes("tools/call");
    const writes = unreadable ? undefined : guarded("judging a write", () => this.judge.writesIn(frame));
    if (!writes) return this.#letsUnreadPass(frame.bytes, true) ? this.server.send(frame) : true;
    const holds = writes.some((write) => this.#held.length > 0 || this.judge.mayJudge(write));
    const hasRoom = holds ? this.#takeApart(frame, writes) : this.server.send(frame);
    for (const id of cancelledIds(frame)) {
      this.#cancel(({ request }) => request.id === id);
      this.#answers.settle(id);
    }
    return hasRoom && !this.#isFull();
  }

  override sendPiece(bytes: Buffer, last: boolean): boolean {
    return this.#letsUnreadPass(bytes, last) ? this.server.sendPiece(bytes, last) : true;
  }

  override finish(): void {
    this.#finished = true;
    if (this.#held.length === 0) this.server.finish();
  }

  override close(hurry?: boolean): Promise<void> {
    this.#cancel(() => true);
    return super.close(hurry);
  }

  /** A batch goes on as single messages, since each of its writes has a fate of its own. */
  #takeApart(frame: Frame, writes: Arrival[]): boolean {
    if (!frame.isBatch) {
      for (const write of writes) this.#hold(write, frame);
      return true;
    }
    this.#answers.expect(frame.messages.flatMap((message) => (message.kind === "request" ? message.id : [])));
    const byStart = new Map(writes.map((write) => [frame.spanOf(write.message).start, write]));
    const sent = childrenOf(frame.bytes, rootSpan(frame.bytes)).map(({ start, end }) => {
      const item = new Frame(frame.bytes.subarray(start, end), frame.context);
      const write = byStart.get(start);
      if (write) this.#hold(write, item);
      // A batch within a batch is no message, and by itself it would become one.
      return write !== undefined || item.isBatch || this.server.send(item);
    });
    return sent.every(Boolean);
  }

  #hold(write: Arrival, frame: Frame): void {
    const held: Held = { write, frame, stop: new AbortController(), judged: false, cancelled: false };
    this.#held.push(held);
    const goOn = (verdict: Verdict | undefined) => {
      Object.assign(held, { verdict, judged: true });
      this.#release();
    };
    this.judge.judge(write, goOn, held.stop);
  }

  #cancel(which: (write: Arrival) => boolean): void {
    for (const held of this.#held.filter(({ write }) => which(write))) {
      held.cancelled = true;
      held.stop.abort();
    }
  }

  #release(): void {
    const wasFull = this.#isFull();
    for (let next = this.#held[0]; next?.judged; next = this.#held[0]) {
      this.#held.shift();
      const { write, frame, verdict, cancelled } = next;
      const refusal = verdict?.refusal;
      if (!cancelled && refusal === undefined) this.server.send(frame);
      if (!cancelled && refusal !== undefined && write.message.kind === "request") {
        this.#answers.take(refusalFrame(write.request, refusal));
      }
      guarded("logging a write", () => verdict?.record(cancelled ? "cancelled" : refusal ? "refused" : "forwarded"));
    }
    if (wasFull && !this.#isFull()) this.#receiver?.drain();
    if (this.#finished && this.#held.length === 0) this.server.finish();
  }

  #isFull(): boolean {
    const bytes = sumOf(this.#held, ({ frame }) => frame.bytes.length);
    return this.#held.length > MAX_HELD_WRITES || bytes > MAX_MESSAGE_BYTES;
  }

  /** A message that is too large, or is JSON only to a laxer parser, may be a write. It is one without an answer. */
  #letsUnreadPass(bytes: Buffer, last: boolean): boolean {
    const message = this.#unread?.message ?? new OversizedMessage();
    message.add(bytes);
    const refused = this.#unread?.refused ?? (this.judge.failsClosed && !message.isResponse);
    this.#unread = last ? undefined : { message, refused };
    if (last && !message.isResponse) {
      warnOnce(`the confirmation judge cannot read a message. Such messages are ${refused ? "refused" : "forwarded"}.`);
    }
    const id: RequestId | undefined = last && refused ? message.id : undefined;
    if (id !== undefined) {
      const why = "Nothing was changed. This request is too large or is not JSON, so it could not be checked.";
      this.#answers.take(errorFrame(id, why, undefined, { own: true }));
    }
    return !refused;
  }
}

function refusalFrame({ id, params }: Request, text: string): Frame {
  const resultType = statelessRevision(params) && "complete";
  const result = JSON.stringify({ resultType, content: [{ type: "text", text }], isError: true });
  return new Frame(`{"jsonrpc":"2.0","id":${id},"result":${result}}`, { own: true });
}
