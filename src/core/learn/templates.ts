import type { PathSource, SaidSource, TemplateSource } from "../flows/format.ts";
import { cutUp, piecesOf } from "../predict/binding/template.ts";
import type { Tool } from "../sessions/tool.ts";
import { isDescribed } from "./constants.ts";
import type { Filled } from "./propose.ts";

const MAX_HOLES = 3;
const MAX_SOURCES_PER_HOLE = 3;
const MAX_TEMPLATES = 6;

/**
 * The templates that might give a slot its text: a piece that has a source becomes a hole, and the rest stays fixed.
 * The fixed part is a constant, so any word in it that the server did not write needs the user's consent.
 */
export function templatesFor(
  slot: Filled,
  tool: Tool | undefined,
  sourcesOf: (piece: string) => (PathSource | SaidSource)[],
): TemplateSource[] {
  const parts = cutUp(slot.value);
  if (parts[1] === slot.value) return [];
  let templates: TemplateSource["template"][] = [[]];
  let [fixed, holes] = ["", 0];
  for (const [i, part] of parts.entries()) {
    const sources = i % 2 === 1 && !isDescribed(part, tool, slot) ? sourcesOf(part).slice(0, MAX_SOURCES_PER_HOLE) : [];
    if (sources.length === 0) {
      fixed += part;
      continue;
    }
    // Where the agent put a number, a word could be read as a field's name.
    const filled = sources.map((source) => (/^\d+$/.test(part) ? { ...source, only: "digits" as const } : source));
    templates = templates.flatMap((start) => filled.map((source) => [...start, fixed, source])).slice(0, MAX_TEMPLATES);
    [fixed, holes] = ["", holes + 1];
  }
  if (holes === 0 || holes > MAX_HOLES) return [];
  return templates.map((start) => {
    const template = [...start, fixed].filter((part) => part !== "");
    const words = template.flatMap((part) => (typeof part === "string" ? piecesOf(part) : []));
    return { template, ...(words.some((word) => !isDescribed(word, tool, slot)) && { named_by_user: true }) };
  });
}
