import { isJsonObject, type Json, stringifyJson, tryParseJson } from "../json/json.ts";
import { objectsAt, stringAt } from "../json/members.ts";
import { APPENDIX_KEY, APPENDIX_MARKER } from "./appendix.ts";
import type { Lookup, ToolResult } from "./episode.ts";

const HEADING = /^(\S+) (\{.*\}):\r?$/s;

export interface ServedResult {
  result: ToolResult;
  lookups: Lookup[];
}

/**
 * Parts a result, as the model was shown it, into the server's own result and the lookups that we added.
 * Hosts show the text blocks joined, the structured content as JSON, or the whole MCP result as JSON.
 */
export function takeOffAppendix(shown: ToolResult): ServedResult {
  if (!shown.text.includes(APPENDIX_MARKER)) return { result: shown, lookups: [] };
  const [text, block] = splitJson(tryParseJson(shown.text)) ?? splitText(shown.text);
  const lookups = lookupsIn(block);
  return { result: lookups.length > 0 ? { ...shown, text } : shown, lookups };
}

function splitText(text: string): [own: string, block: string] {
  const at = text.indexOf(APPENDIX_MARKER);
  return [text.slice(0, at).replace(/\r?\n$/, ""), text.slice(at)];
}

function splitJson(value: Json | undefined): [own: string, block: string] | undefined {
  const blocks = Array.isArray(value) ? objectsAt(value) : objectsAt(value, "content");
  const texts = blocks.flatMap((block) => stringAt(block, "text") ?? []);
  if (texts.at(-1)?.startsWith(APPENDIX_MARKER)) return splitText(texts.join("\n"));
  if (!isJsonObject(value)) return undefined;
  const { [APPENDIX_KEY]: block, ...own } = value;
  return typeof block === "string" ? [stringifyJson(own), block] : undefined;
}

/** The lookups in an appended block. */
export function lookupsIn(block: string): Lookup[] {
  const entries: { lookup: Omit<Lookup, "delivered">; lines: string[] }[] = [];
  for (const line of block.split("\n")) {
    const [, tool, json] = HEADING.exec(line) ?? [];
    const args = json === undefined ? undefined : tryParseJson(json);
    if (tool && isJsonObject(args)) entries.push({ lookup: { tool, args }, lines: [] });
    else entries.at(-1)?.lines.push(line);
  }
  return entries.map(({ lookup, lines }) => ({
    ...lookup,
    result: { text: lines.join("\n"), failed: false },
    delivered: true,
  }));
}
