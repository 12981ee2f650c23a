import { Signal, within } from "../util/wait.ts";
import { LineSide } from "./line-side.ts";
import type { Receiver } from "./side.ts";

const PARENT_CHECK_MS = 500;
/** How long a slow host may take to read our last output. */
const FLUSH_MS = 30_000;
const HURRIED_FLUSH_MS = 300;

/** The host that started this process, on our stdin and stdout. */
export class StdioHost extends LineSide {
  readonly #hurried = new Signal();
  readonly #parent = process.ppid;

  constructor() {
    super(process.stdin, process.stdout);
  }

  start(receiver: Receiver): void {
    let listening = true;
    const gone = () => {
      this.#hurried.fire();
      receiver.end({ reason: "the host went away", status: 0 });
    };
    this.output.on("error", gone);
    this.read(receiver, () => {
      listening = false;
      receiver.end({ reason: "the host closed the connection", status: 0, stillReading: true });
    });
    // While we are not reading, the pipe cannot tell us that the host has died.
    setInterval(() => {
      if ((!listening || this.input.isPaused()) && process.ppid !== this.#parent) gone();
    }, PARENT_CHECK_MS).unref();
  }

  /** Our stdout ends when the process does. */
  finish(): void {}

  async close(hurry = false): Promise<void> {
    if (hurry) this.#hurried.fire();
    if (!this.canWrite) return;
    const flushed = new Promise((resolve) => this.output.write("", resolve));
    await within(FLUSH_MS, Promise.race([flushed, this.#hurried.promise]));
    await within(HURRIED_FLUSH_MS, flushed);
  }
}
