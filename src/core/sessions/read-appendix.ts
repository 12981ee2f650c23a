import { isJsonObject, type Json, stringifyJson, tryParseJson } from "../json/json.ts";
import { objectsAt, stringAt } from "../json/members.ts";
import { APPENDIX_KEY, APPENDIX_MARKER, type AppendedLookup, appendixText } from "./appendix.ts";
import type { Call, Lookup, ToolResult } from "./episode.ts";
import { lastPathPart, mentions, scalarsOf } from "./mentions.ts";

const HEADING = /^("(?:[^"\\]|\\.)*"|\S+) (\{.*\}):\r?$/s;
const CLOSING_TAG = /^<\/result-([1-9]\d{5,8})>\r?$/;
/** Of a block without fences, how many values are looked for in the text before it. */
const MAX_VALUES_TRACED = 64;

/** A block at the end of a text. */
export interface Appendix {
  /** Where its heading starts. */
  start: number;
  lookups: AppendedLookup[];
  /** Absent from a block that 0.1.0 wrote. */
  fence?: number;
}

/**
 * Splits a result, as the model was shown it, into the server's own result and the lookups that we added.
 * Hosts show the text blocks joined, the structured content as JSON, or the whole MCP result as JSON.
 */
export function takeOffAppendix(shown: ToolResult): { result: ToolResult; lookups: Lookup[] } {
  const text = shown.text.includes(APPENDIX_MARKER) ? (joinedJson(tryParseJson(shown.text)) ?? shown.text) : "";
  const block = findAppendix(text);
  const own = text.slice(0, block?.start).replace(/\r?\n$/, "");
  if (!block || !(block.fence || followsFrom(own, block.lookups))) return { result: shown, lookups: [] };
  return { result: { ...shown, text: own }, lookups: block.lookups.map(asDelivered) };
}

/** The lookups in a block that is known to be ours, as in a session log. */
export function lookupsIn(block: string): Lookup[] {
  return findAppendix(block)?.lookups.map(asDelivered) ?? [];
}

/** Joins a result's text blocks. A last one that 0.1.0 added gets fences, since joining loses where it began. */
export function joinBlocks(texts: string[]): string {
  const last = texts.length > 1 ? findAppendix(texts.at(-1) ?? "") : undefined;
  const needsFences = last?.start === 0 && !last.fence;
  return (needsFences ? texts.with(-1, appendixText(last.lookups)) : texts).join("\n");
}

/** What has the form of our block. One without fences may be a mere quotation. */
export function findAppendix(text: string): Appendix | undefined {
  return text.includes(APPENDIX_MARKER) ? (readFenced(text) ?? readUnfenced(text)) : undefined;
}

function joinedJson(value: Json | undefined): string | undefined {
  const blocks = Array.isArray(value) ? objectsAt(value) : objectsAt(value, "content");
  const texts = blocks.flatMap((block) => stringAt(block, "text") ?? []);
  if (texts.at(-1)?.startsWith(APPENDIX_MARKER)) return joinBlocks(texts);
  if (!isJsonObject(value)) return undefined;
  const { [APPENDIX_KEY]: block, ...own } = value;
  return typeof block === "string" ? joinBlocks([stringifyJson(own), block]) : undefined;
}

/** Reads from the end, so that nothing before the block or inside a fence is ever taken for framing. */
function readFenced(text: string): Appendix | undefined {
  const lines = text.trimEnd().split("\n");
  const [, fence] = CLOSING_TAG.exec(lines.at(-1) ?? "") ?? [];
  const isLine = (index: number, wanted: string) => lines[index] === wanted || lines[index] === `${wanted}\r`;
  const lookups: AppendedLookup[] = [];
  let last = lines.length - 1;
  while (fence && isLine(last, `</result-${fence}>`)) {
    let opening = last - 1;
    while (opening > 0 && !isLine(opening, `<result-${fence}>`)) opening--;
    const call = callIn(lines[opening - 1] ?? "");
    if (!call) return undefined;
    lookups.push({ call, text: lines.slice(opening + 1, last).join("\n") });
    last = opening - 2;
  }
  // Some hosts join text blocks with nothing between them.
  const before = lines
    .slice(0, last + 1)
    .join("\n")
    .replace(/\r$/, "");
  if (lookups.length === 0 || !before.endsWith(APPENDIX_MARKER)) return undefined;
  return { start: before.length - APPENDIX_MARKER.length, lookups: lookups.reverse(), fence: Number(fence) };
}

/** In 0.1.0, a lookup's text ran on to the next line that looks like a call. */
function readUnfenced(text: string): Appendix | undefined {
  const start = text.indexOf(APPENDIX_MARKER);
  const entries: { call: Call; lines: string[] }[] = [];
  for (const line of text.slice(start).split("\n")) {
    const call = callIn(line);
    if (call) entries.push({ call, lines: [] });
    else entries.at(-1)?.lines.push(line);
  }
  // A fenced block that does not end the text was quoted or cut short.
  if (!entries[0] || /^<result-\d+>\r?$/.test(entries[0].lines[0] ?? "")) return undefined;
  return { start, lookups: entries.map(({ call, lines }) => ({ call, text: lines.join("\n") })) };
}

/** Tells an unfenced block from a quotation: it is not inside a code sample, and passes a value from the result. */
function followsFrom(own: string, lookups: AppendedLookup[]): boolean {
  const isInSample = (own.match(/^ *```/gm)?.length ?? 0) % 2 === 1;
  const values = lookups.flatMap(({ call }) => scalarsOf(call.args)).slice(0, MAX_VALUES_TRACED);
  return !isInSample && values.some((value) => mentions(own, value) || mentions(own, lastPathPart(value)));
}

function callIn(heading: string): Call | undefined {
  const [, name = "", json] = HEADING.exec(heading) ?? [];
  const [tool, args] = [name.startsWith('"') ? tryParseJson(name) : name, json && tryParseJson(json)];
  return typeof tool === "string" && isJsonObject(args) ? { tool, args } : undefined;
}

function asDelivered({ call, text }: AppendedLookup): Lookup {
  return { ...call, result: { text, failed: false }, delivered: true };
}
