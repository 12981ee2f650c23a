import { cancelledIds, errorFrame, Frame } from "../../../mcp/frame.ts";
import { isSpace, OPEN_ARRAY } from "../../../mcp/json-bytes.ts";
import type { Request, RequestId } from "../../../mcp/message.ts";
import { OversizedMessage } from "../../../mcp/oversized.ts";
import { statelessRevision } from "../../../mcp/revision.ts";
import type { Receiver } from "../../../mcp/side.ts";
import { childrenOf, rootSpan } from "../../../mcp/spans.ts";
import { guarded, warnOnce } from "../../../mcp/stderr.ts";
import { BatchAnswers } from "./batch-answers.ts";
import type { IncomingWrite, WriteVerdict } from "./judge.ts";
import { WatchingGate } from "./watching-gate.ts";
import { type Waiting, WriteQueue } from "./write-queue.ts";

/**
 * `--confirm-judge enforce`: writes wait for their verdicts and go on in the order that they came. Known reads
 * and all other messages pass them.
 */
export class EnforcingGate extends WatchingGate {
  readonly #queue = new WriteQueue();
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
        this.#queue.cancel();
        this.#answers.flush();
        receiver.end(ending);
      },
    });
  }

  override send(frame: Frame): boolean {
    return this.#admit(frame) && !this.#queue.isFull;
  }

  override sendPiece(bytes: Buffer, last: boolean): boolean {
    return this.#sendUnread(bytes, last, () => this.server.sendPiece(bytes, last)) && !this.#queue.isFull;
  }

  override finish(): void {
    this.#finished = true;
    if (this.#queue.isEmpty) this.server.finish();
  }

  override close(hurry?: boolean): Promise<void> {
    this.#queue.cancel();
    return super.close(hurry);
  }

  #admit(frame: Frame): boolean {
    // Of a large batch only an outline is read, which may leave out a write.
    if (frame.isBatch && frame.isSkimmed) return this.#admitOneByOne(frame);
    const isReadable = frame.isJson || frame.bytes.every(isSpace);
    const writes = isReadable ? guarded("judging a write", () => this.judge.writesIn(frame)) : undefined;
    if (!writes) return this.#sendUnread(frame.bytes, true, () => this.server.send(frame));
    const holds = writes.some((write) => !this.#queue.isEmpty || this.judge.mayJudge(write));
    const hasRoom = holds ? this.#takeApart(frame, writes) : this.server.send(frame);
    for (const id of cancelledIds(frame)) {
      this.#queue.cancel(id);
      this.#answers.settle(id);
    }
    return hasRoom;
  }

  #admitOneByOne(batch: Frame): boolean {
    const items = [...itemsOf(batch).values()];
    this.#answers.expect(items.flatMap(requestIds));
    return items.map((item) => this.#admit(item)).every(Boolean);
  }

  /** A batch goes on as single messages, since each of its writes gets its own verdict. */
  #takeApart(frame: Frame, writes: IncomingWrite[]): boolean {
    if (!frame.isBatch) {
      for (const write of writes) this.#hold(write, frame);
      return true;
    }
    this.#answers.expect(requestIds(frame));
    const byStart = new Map(writes.map((write) => [frame.spanOf(write.message).start, write]));
    const sent = [...itemsOf(frame)].map(([start, item]) => {
      const write = byStart.get(start);
      if (write) this.#hold(write, item);
      return write !== undefined || this.server.send(item);
    });
    return sent.every(Boolean);
  }

  /** `frame` is the call by itself, as the server would get it. */
  #hold(write: IncomingWrite, frame: Frame): void {
    const waiting: Waiting = { id: write.request.id, bytes: frame.bytes.length, stop: new AbortController() };
    this.#queue.add(waiting);
    const goOn = (verdict: WriteVerdict | undefined) => {
      waiting.leave = (cancelled) => {
        const refusal = verdict?.refusal;
        if (!cancelled && refusal === undefined) this.server.send(frame);
        if (!cancelled && refusal !== undefined && write.message.kind === "request") {
          this.#answers.take(refusalFrame(write.request, refusal));
        }
        guarded("logging a write", () => verdict?.record(cancelled ? "cancelled" : refusal ? "refused" : "forwarded"));
      };
      this.#release();
    };
    this.judge.judge(write, goOn, waiting.stop);
  }

  #release(): void {
    const wasFull = this.#queue.isFull;
    this.#queue.release();
    if (wasFull && !this.#queue.isFull) this.#receiver?.drain();
    if (this.#finished && this.#queue.isEmpty) this.server.finish();
  }

  #sendUnread(bytes: Buffer, last: boolean, send: () => boolean): boolean {
    if (!this.#letsUnreadPass(bytes, last)) return true;
    if (this.#queue.isEmpty) return send();
    this.#queue.add({ bytes: bytes.length, leave: (cancelled) => cancelled || send() });
    return true;
  }

  /** A message that is too large, or is JSON only to a laxer parser, may be a write. Treat it as an unjudged one. */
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

/** By where each starts. A batch within a batch is left out: it is no message, and by itself it would become one. */
function itemsOf({ bytes, context }: Frame): Map<number, Frame> {
  const spans = childrenOf(bytes, rootSpan(bytes)).filter(({ start }) => bytes[start] !== OPEN_ARRAY);
  return new Map(spans.map(({ start, end }) => [start, new Frame(bytes.subarray(start, end), context)]));
}

function requestIds({ messages }: Frame): RequestId[] {
  return messages.flatMap((message) => (message.kind === "request" ? message.id : []));
}

function refusalFrame({ id, params }: Request, text: string): Frame {
  const resultType = statelessRevision(params) && "complete";
  const result = JSON.stringify({ resultType, content: [{ type: "text", text }], isError: true });
  return new Frame(`{"jsonrpc":"2.0","id":${id},"result":${result}}`, { own: true });
}
