import { stringifyJson } from "../json/json.ts";
import type { Call } from "./episode.ts";

/** The first line of the block that carries our lookups to the agent. */
export const APPENDIX_MARKER = "--- Also looked up automatically (current results; no need to repeat these calls) ---";

/** The key under which `structuredContent` carries the same block, for hosts that show the model nothing else. */
export const APPENDIX_KEY = "stretto_lookups";

export function appendixHeading({ tool, args }: Call): string {
  return `${tool} ${stringifyJson(args)}:`;
}

/** One lookup's part of the block, with the newline that leads it. */
export function appendixEntry(call: Call, text: string): string {
  return `\n${appendixHeading(call)}\n${text}`;
}

export function appendixText(lookups: { call: Call; text: string }[]): string {
  return APPENDIX_MARKER + lookups.map(({ call, text }) => appendixEntry(call, text)).join("");
}
