import { byText } from "../../util/text.ts";
import type { Episode } from "./episode.ts";
import type { Tool } from "./tool.ts";

/**
 * Merges the tool lists of many sessions into one, whatever order they come in. A tool is described by the list
 * that the user gave, or else by the newest session. One that any list marks as not read-only is not a read.
 */
export class ToolCatalog {
  readonly #newest = new Map<string, { tool: Tool; listedMs: number; listedBy: string }>();
  readonly #marks = new Map<string, boolean>();

  constructor(given: Tool[] = []) {
    for (const tool of given) this.#add(tool, Number.POSITIVE_INFINITY, "");
  }

  add({ tools = [], startedUnixMs = 0, id }: Episode): void {
    for (const tool of tools) this.#add(tool, startedUnixMs, id);
  }

  /** Sorted by name. */
  tools(): Tool[] {
    const tools = [...this.#newest.values()].map(({ tool }) => {
      const readOnlyHint = this.#marks.get(tool.name);
      return readOnlyHint === undefined ? tool : { ...tool, annotations: { readOnlyHint } };
    });
    return tools.sort((a, b) => byText(a.name, b.name));
  }

  #add(tool: Tool, listedMs: number, listedBy: string): void {
    const known = this.#newest.get(tool.name);
    if (!known || listedMs > known.listedMs || (listedMs === known.listedMs && listedBy > known.listedBy)) {
      this.#newest.set(tool.name, { tool, listedMs, listedBy });
    }
    const mark = tool.annotations?.readOnlyHint ?? undefined;
    if (mark !== undefined) this.#marks.set(tool.name, mark === true && this.#marks.get(tool.name) !== false);
  }
}
