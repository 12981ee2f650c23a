import { ContextSource } from "../proxy/context-source.ts";
import type { ContextLine } from "../store/context-file.ts";

/** Of what is said between two calls, only the latest lines are kept. */
const MAX_UNREAD_LINES = 1024;

/** A conversation that the program tells us of, in place of a context file. */
export class MemoryContext extends ContextSource {
  readonly #unread: ContextLine[] = [];

  constructor() {
    super("", 0, undefined);
  }

  add(line: ContextLine): void {
    this.#unread.push(line);
    if (this.#unread.length > MAX_UNREAD_LINES) this.#unread.shift();
  }

  override readNew(): ContextLine[] {
    return this.#unread.splice(0);
  }
}
