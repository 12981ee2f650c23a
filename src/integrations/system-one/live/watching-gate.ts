import type { Frame } from "../../../mcp/frame.ts";
import type { Receiver, Side } from "../../../mcp/side.ts";
import { guarded } from "../../../mcp/stderr.ts";
import type { Judge } from "./judge.ts";

/** `--confirm-judge log`: everything goes to the server at once, and writes are judged afterwards. */
export class WatchingGate implements Side {
  protected readonly server: Side;
  protected readonly judge: Judge;

  constructor(server: Side, judge: Judge) {
    this.server = server;
    this.judge = judge;
  }

  start(receiver: Receiver): void {
    this.server.start(receiver);
  }

  send(frame: Frame): boolean {
    const hasRoom = this.server.send(frame);
    guarded("judging a write", () => {
      for (const write of this.judge.writesIn(frame))
        this.judge.judge(write, (verdict) => verdict?.record("forwarded"));
    });
    return hasRoom;
  }

  sendPiece(bytes: Buffer, last: boolean): boolean {
    return this.server.sendPiece(bytes, last);
  }

  pause(): void {
    this.server.pause();
  }

  resume(): void {
    this.server.resume();
  }

  finish(): void {
    this.server.finish();
  }

  async close(hurry?: boolean): Promise<void> {
    await Promise.all([this.server.close(hurry), this.judge.close()]);
  }
}
