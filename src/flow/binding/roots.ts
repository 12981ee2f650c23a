import type { Call, ToolResult } from "../../episode/episode.ts";
import type { Json } from "../../episode/json.ts";
import { type Views, viewsOf } from "../../episode/results/views.ts";

/** A call with its result. */
export interface Answered extends Call {
  result: ToolResult;
}

// Learning replays each result many times, and parsing is the dear part.
const parsed = new WeakMap<ToolResult, Views>();

export function cachedViews(result: ToolResult): Views {
  let views = parsed.get(result);
  if (!views) {
    views = isNotice(result) ? {} : viewsOf(result);
    parsed.set(result, views);
  }
  return views;
}

const NOTICE_MAX_CHARS = 200;
const NOTICE =
  /^(?:(?:no|none|nothing|null|error|0) [^\n]*|[^\n]* (?:not found|is empty|does not exist)\b[^\n]*|none|null)$/i;

/** Servers report an empty search as a success with a sentence, which is no value to look up. */
function isNotice({ text }: ToolResult): boolean {
  return text.length <= NOTICE_MAX_CHARS && !/^\s*[[{]/.test(text) && NOTICE.test(text.trim());
}

/** The tree at which a path with this root starts. */
export function treeAt({ args, result }: Answered, root: string): Json | undefined {
  if (root === "arguments") return args;
  const { data, structured, resources, lines, tokens, links } = cachedViews(result);
  const trees: Record<string, Json | undefined> = { $: data, structured, resources, lines, tokens, links };
  return trees[root];
}
