import { type ChildProcess, spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";
import { PassThrough } from "node:stream";
import { causeOf, errorCode } from "../util/errors.ts";
import { Signal, within } from "../util/wait.ts";
import { LineSide } from "./line-side.ts";
import { ProcessTree } from "./process-tree.ts";
import type { Ending, Receiver } from "./side.ts";

export const EXIT_CANNOT_START = 125;

// The official clients allow 2 s for each of these two steps, and ours must be over first.
const END_OF_INPUT_GRACE_MS = 1500;
const SIGNAL_GRACE_MS = 1000;
/** A server that is still moving a backlog gets the first grace again, at most this often. */
const MAX_BACKLOG_GRACES = 8;
const BACKLOG_BYTES = 64 * 1024;
/** How long the server's own children get to end, and to let go of its stdout, once it has exited. */
const ORPHAN_GRACE_MS = 300;
const ORPHAN_CHECK_MS = 20;

/** A server has a process group of its own, so nothing else would end it if we crashed. */
const running = new Set<ProcessTree>();
process.on("exit", () => {
  for (const tree of running) tree.signal("SIGKILL");
});

export interface SpawnOptions {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  /** Takes the server's stderr, which otherwise goes to ours. */
  stderr?: (chunk: Buffer) => void;
}

/** Starts a stdio server in a process group of its own. One that cannot start ends with `EXIT_CANNOT_START`. */
export function spawnServer([program = "", ...args]: string[], { env, cwd, stderr }: SpawnOptions = {}): ChildServer {
  const windows = process.platform === "win32";
  // Only Windows needs help to run `npx` and other scripts, and loading it would slow every start.
  const start: typeof spawn = windows ? createRequire(import.meta.url)("cross-spawn") : spawn;
  try {
    const child = start(program, args, {
      env,
      cwd,
      stdio: ["pipe", "pipe", stderr ? "pipe" : "inherit"],
      detached: !windows,
      windowsHide: true,
    });
    if (stderr) child.stderr?.on("data", stderr);
    return new ChildServer(program, child);
  } catch (error) {
    return new ChildServer(program, undefined, error);
  }
}

export class ChildServer extends LineSide {
  readonly #tree: ProcessTree | undefined;
  readonly #exited = new Signal<Ending>();
  readonly #outputEnded = new Signal();
  readonly #hurried = new Signal();
  /** Resolves when the server and all that it started are gone. */
  readonly #gone: Promise<Ending>;
  #closing: Promise<void> | undefined;
  #signalled = false;
  #bytesRead = 0;

  constructor(program: string, child: ChildProcess | undefined, failure?: unknown) {
    // Node discards the output of a child that exits while nobody reads, so it is buffered until `start`.
    super(child?.stdout ?? new PassThrough().end(), child?.stdin ?? new PassThrough());
    this.input.on("readable", holdOutput);
    this.#tree = child?.pid === undefined ? undefined : new ProcessTree(child.pid);
    if (this.#tree) running.add(this.#tree);
    this.output.on("error", () => void this.close());
    if (!child) this.#exited.fire(cannotStart(program, failure));
    child?.on("error", (error) => this.#exited.fire(cannotStart(program, error)));
    child?.on("exit", (code, signal) => this.#exited.fire(exited(code, signal)));
    this.#gone = this.#exited.promise.then(async (ending) => {
      await this.#endOrphans();
      if (this.#tree) running.delete(this.#tree);
      return ending;
    });
  }

  start(receiver: Receiver): void {
    this.read(receiver, () => {
      this.#outputEnded.fire();
      void this.close();
    });
    this.input.off("readable", holdOutput).on("data", (chunk: Buffer) => {
      this.#bytesRead += chunk.length;
    });
    void this.#gone.then(async (ending) => {
      this.input.resume();
      if (!(await within(SIGNAL_GRACE_MS, this.#outputEnded.promise))) this.input.destroy();
      await this.#outputEnded.promise;
      receiver.end(ending);
    });
  }

  /** What a dead server left in its pipe is little, and is read without waiting for the host. */
  override pause(): void {
    if (!this.#exited.fired) super.pause();
  }

  finish(): void {
    if (this.output.writableEnded) return;
    if (!this.#exited.fired) this.#tree?.survey();
    this.output.end();
  }

  /** Passes a signal on to the server and all that it started. */
  signal(signal: NodeJS.Signals): void {
    if (this.#exited.fired) return;
    this.#signalled = true;
    this.#tree?.survey();
    this.#tree?.signal(signal);
  }

  close(hurry = false): Promise<void> {
    if (hurry) this.#hurried.fire();
    this.#closing ??= this.#shutDown();
    return this.#closing;
  }

  async #shutDown(): Promise<void> {
    this.finish();
    await this.#awaitOwnExit();
    if (!this.#signalled) this.signal("SIGTERM");
    if (!(await within(SIGNAL_GRACE_MS, this.#exited.promise))) this.signal("SIGKILL");
    if (!(await within(SIGNAL_GRACE_MS, this.#exited.promise))) this.#exited.fire(exited(null, "SIGKILL"));
    await this.#gone;
  }

  async #awaitOwnExit(): Promise<void> {
    const over = Promise.race([this.#exited.promise, this.#hurried.promise]);
    for (let grace = 0; grace < MAX_BACKLOG_GRACES; grace++) {
      const before = this.#bytesRead;
      if (await within(END_OF_INPUT_GRACE_MS, over)) return;
      const backlog = this.output.writableLength > 0 || this.input.isPaused();
      if (!backlog && this.#bytesRead - before < BACKLOG_BYTES) return;
    }
  }

  async #endOrphans(): Promise<void> {
    if (!this.#tree?.signal("SIGTERM")) return;
    for (let waited = 0; waited < ORPHAN_GRACE_MS && this.#tree.signal(0); waited += ORPHAN_CHECK_MS) {
      await new Promise((resolve) => setTimeout(resolve, ORPHAN_CHECK_MS));
    }
    this.#tree.signal("SIGKILL");
  }
}

function holdOutput(): void {}

function cannotStart(program: string, error: unknown): Ending {
  const cause = errorCode(error) === "ENOENT" ? "no such program" : causeOf(error);
  return {
    reason: `cannot start the server ${program}: ${cause}`,
    advice: "Check the command, and give its full path if the host passes a short PATH.",
    status: EXIT_CANNOT_START,
  };
}

function exited(code: number | null, signal: NodeJS.Signals | null): Ending {
  return signal
    ? { reason: `the server was ended by ${signal}`, status: 128 + constants.signals[signal] }
    : { reason: `the server exited with status ${code}`, status: code ?? 1 };
}
