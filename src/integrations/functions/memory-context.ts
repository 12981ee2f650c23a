import type { ContextLine, Utterance } from "../../storage/formats/context-file.ts";
import type { ContextSource } from "../proxy/conversations.ts";
import { warnOnce } from "../proxy/stderr.ts";

/** Of what is said between two calls, only the latest lines are kept. */
const MAX_UNREAD_LINES = 1024;

/** A conversation that the program tells us of, in place of a context file. */
export class MemoryContext implements ContextSource {
  readonly #unread: ContextLine[] = [];

  /** Model APIs also give `null` or a list of parts as a message's content, and neither may cost the agent its turn. */
  hear(role: Utterance["role"], content: string): void {
    if ((role === "user" || role === "assistant") && typeof content === "string") this.#add({ role, content });
    else warnOnce('skipped a message: hear takes "user" or "assistant", and a string.');
  }

  endTurn(): void {
    this.#add({ event: "turn" });
  }

  readNew(): ContextLine[] {
    return this.#unread.splice(0);
  }

  #add(line: ContextLine): void {
    this.#unread.push(line);
    if (this.#unread.length > MAX_UNREAD_LINES) this.#unread.shift();
  }
}
