import type { ToolResult } from "../sessions/episode.ts";
import type { Recording } from "./recording.ts";

const MAX_BOOK_CHARS = 64 * 2 ** 20;
export const EMPTY_RESULT: ToolResult = { text: "{}", failed: false };

/** Stands in for the server when a replay makes a lookup that its episode never made. */
export class RecordedResults {
  readonly #byCall = new Map<string, ToolResult>();
  readonly #byTool = new Map<string, ToolResult>();
  #chars = 0;

  add({ calls }: Recording): void {
    for (const { tool, key, result, write, epoch } of calls) {
      if (write || !result) continue;
      if (!result.failed && !this.#byTool.has(tool)) this.#byTool.set(tool, result);
      if (epoch > 0 || this.#byCall.has(key) || this.#chars > MAX_BOOK_CHARS) continue;
      this.#byCall.set(key, result);
      this.#chars += key.length + result.text.length;
    }
  }

  /** The episode's own answer to the call, or else another episode's. */
  answer(recording: Recording, epoch: number, key: string): ToolResult | undefined {
    const same = recording.calls.filter((call) => call.key === key && call.result);
    return (same.find((call) => call.epoch === epoch) ?? same[0])?.result ?? this.#byCall.get(key);
  }

  /** Some other answer of the same tool, for a call that nobody made. */
  standIn(recording: Recording, tool: string): ToolResult {
    const own = recording.calls.find((call) => call.tool === tool && call.result?.failed === false);
    return own?.result ?? this.#byTool.get(tool) ?? EMPTY_RESULT;
  }
}
