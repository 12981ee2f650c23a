import type { ToolResult } from "../../episode/episode.ts";
import type { Script } from "./script.ts";

const MAX_BOOK_CHARS = 64 * 2 ** 20;
export const EMPTY_RESULT: ToolResult = { text: "{}", failed: false };

/** Stands in for the server when a replay makes a lookup that its episode never made. */
export class AnswerBook {
  readonly #byCall = new Map<string, ToolResult>();
  readonly #byTool = new Map<string, ToolResult>();
  #chars = 0;

  add({ calls }: Script): void {
    for (const { tool, key, result, write, epoch } of calls) {
      if (write || !result) continue;
      if (!result.failed && !this.#byTool.has(tool)) this.#byTool.set(tool, result);
      if (epoch > 0 || this.#byCall.has(key) || this.#chars > MAX_BOOK_CHARS) continue;
      this.#byCall.set(key, result);
      this.#chars += key.length + result.text.length;
    }
  }

  /** The episode's own answer to the call, or else another episode's. */
  answer(script: Script, epoch: number, key: string): ToolResult | undefined {
    const same = script.calls.filter((call) => call.key === key && call.result);
    return (same.find((call) => call.epoch === epoch) ?? same[0])?.result ?? this.#byCall.get(key);
  }

  /** Some other answer of the same tool, for a call that nobody made. */
  standIn(script: Script, tool: string): ToolResult {
    const own = script.calls.find((call) => call.tool === tool && call.result?.failed === false);
    return own?.result ?? this.#byTool.get(tool) ?? EMPTY_RESULT;
  }
}
