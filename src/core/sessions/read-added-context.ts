import { tryParseJson } from "../json/json.ts";
import { ADDED_CONTEXT } from "./added-context.ts";
import type { Lookup } from "./episode.ts";
import { findAppendix, lookupsIn } from "./read-appendix.ts";

const MAX_SERVERS = 64;

/**
 * Splits a message, as the model was shown it, into its own words and the lookups that rode on it. `nameOf` gives the
 * name under which the transcript knows a server's tool.
 */
export function takeOffAddedContext(
  shown: string,
  nameOf: (server: string, tool: string) => string = (_, tool) => tool,
): { text: string; lookups: Lookup[] } {
  const start = shown.search(ADDED_CONTEXT);
  const last = start < 0 ? findAppendix(shown) : undefined;
  if (last?.fence) return { text: shown.slice(0, last.start).trimEnd(), lookups: lookupsIn(shown) };
  if (start < 0) return { text: shown, lookups: [] };
  const lookups: Lookup[] = [];
  let rest = shown.slice(start).replaceAll("\r\n", "\n");
  for (let servers = 0; servers < MAX_SERVERS; servers++) {
    const [, fence, server = ""] = ADDED_CONTEXT.exec(rest) ?? [];
    // Gemini CLI escapes angle brackets.
    if (rest.includes(`\n&lt;lookups-${fence}&gt;\n`)) rest = rest.replaceAll("&lt;", "<").replaceAll("&gt;", ">");
    const end = fence ? rest.indexOf(`\n</lookups-${fence}>`) : -1;
    if (end < 0) break;
    for (const lookup of lookupsIn(rest.slice(0, end))) {
      lookups.push({ ...lookup, tool: nameOf(String(tryParseJson(server)), lookup.tool) });
    }
    rest = rest.slice(end);
  }
  // What follows a block that was cut short may be a result's text, so nothing from the first on is the user's.
  return {
    text: shown
      .slice(0, start)
      .replace(/<hook_context>$/, "")
      .trimEnd(),
    lookups,
  };
}
