import { type Fields, textOf } from "./message.ts";

const MAX_TOOL_PAGES = 100;
/** The most tools of which anything is remembered. */
export const MAX_TOOLS = 16_384;

/** The place in one pass through the pages of `tools/list`. */
export class ToolPages {
  readonly #seen = new Set<string>();
  #cursor: string | undefined;

  /** Asks for the page that is to come. Undefined for the first, and once there is no other. */
  get cursor(): string | undefined {
    return this.#cursor;
  }

  /** Takes in a page, and says whether to ask for another. An empty cursor is a cursor; a repeated one ends the pass. */
  turn(page: Fields | undefined): boolean {
    const next = textOf(page?.nextCursor);
    const goesOn = next !== undefined && !this.#seen.has(next) && this.#seen.size + 1 < MAX_TOOL_PAGES;
    this.#cursor = goesOn ? next : undefined;
    if (goesOn) this.#seen.add(next);
    return goesOn;
  }
}
