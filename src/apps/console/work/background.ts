import { Worker } from "node:worker_threads";
import { StrettoError } from "../../../util/errors.ts";
import type { TaskResult, Tasks } from "./thread.ts";

export type Result<Name extends keyof Tasks> = Awaited<ReturnType<Tasks[Name]>>;

/** A thread for work that would keep the server from answering. It starts on first use, and again if it dies. */
export class Background {
  readonly #waiting = new Map<number, Waiter>();
  #thread: Worker | undefined;
  #nextId = 0;

  run<Name extends keyof Tasks>(task: Name, ...args: Parameters<Tasks[Name]>): Promise<Result<Name>> {
    const id = this.#nextId++;
    this.#thread ??= this.#start();
    this.#thread.postMessage({ id, task, args });
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, { resolve: (value) => resolve(value as Result<Name>), reject });
    });
  }

  #start(): Worker {
    const thread = new Worker(new URL("stretto-console.js", import.meta.url));
    thread.on("message", ({ id, value, failure }: TaskResult) => {
      const waiting = this.#waiting.get(id);
      this.#waiting.delete(id);
      if (!failure) waiting?.resolve(value);
      else waiting?.reject(failure.isExpected ? new StrettoError(failure.text) : new Error(failure.text));
    });
    thread.on("error", (error) => {
      this.#thread = undefined;
      for (const { reject } of this.#waiting.values()) reject(error);
      this.#waiting.clear();
    });
    return thread;
  }
}

interface Waiter {
  resolve(value: unknown): void;
  reject(error: unknown): void;
}
