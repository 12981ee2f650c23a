// What siblings say to each other. Arguments and structures travel as JSON text, which keeps every digit.
// Both ends are one user's and of one version, so a message is not checked against these types.
import { emptyIfTooDeep } from "../../core/json/depth.ts";
import { isJsonObject, type Json, type JsonObject, stringifyJson, tryParseJson } from "../../core/json/json.ts";
import type { ToolResult } from "../../core/sessions/episode.ts";
import type { Caller } from "../../runtime/conversations.ts";
import type { SiblingAnswer } from "../../runtime/siblings.ts";
import { orUndefined } from "../../util/errors.ts";

/** The arguments and results in one message. They fit a socket's line, however they are escaped. */
const MAX_MESSAGE_CHARS = 600_000;

/** A conversation, as the proxy that the agent called knows it. */
export interface ToldCaller {
  names: Caller["names"];
  /** The name that a hook gave it, and its kind of subagent. */
  hooked?: string;
  agent?: string;
  host?: string;
  /** The members of `_meta` that name it. */
  meta?: string;
}

/** The tool is named with its server. */
export interface PackedCall {
  tool: string;
  args: string;
}

export type PackedLookup = PackedCall & { chance: number };
export type PackedResult = Omit<ToolResult, "structured"> & { structured?: string };
export type PackedAnswer = PackedResult | Exclude<SiblingAnswer, ToolResult>;

export type SiblingMessage =
  /** Without a call, the sender is answering the message that was heard last. */
  | { kind: "called"; id: number; caller: ToldCaller; call?: PackedCall; isWrite: boolean }
  /** Only for a result that waits for a sibling's lookups. Any other comes with `ended`. */
  | { kind: "returned"; id: number; result?: PackedResult }
  | { kind: "ended"; id: number; result?: PackedResult; delivered: (PackedLookup & { result: PackedResult })[] }
  /** `callId` is the id of the `called` whose result is to carry the lookups. */
  | { kind: "ask"; id: number; callId: number; lookups: PackedLookup[]; from: string[]; waitMs: number }
  | { kind: "cancel"; id: number }
  | { kind: "answers"; id: number; answers: PackedAnswer[] };

/** Fills one message. What there is no room for, or nests too deep, is left out. */
export class Packer {
  #room = MAX_MESSAGE_CHARS;

  args(args: JsonObject): string | undefined {
    const text = jsonText(args);
    return text !== undefined && this.#takes(text) ? text : undefined;
  }

  result({ text, failed, structured, resources, attached }: ToolResult): PackedResult | undefined {
    // A failure may quote the server's credentials, which only its own proxy can keep out of a log.
    if (failed) return { text: "", failed };
    const packed = structured === undefined ? undefined : jsonText(structured);
    const fits = this.#takes(text, packed ?? "", attached ?? "", resources?.join() ?? "");
    return fits ? { text, failed, structured: packed, resources, attached } : undefined;
  }

  #takes(...texts: string[]): boolean {
    const chars = texts.reduce((sum, text) => sum + text.length, 0);
    if (chars > this.#room) return false;
    this.#room -= chars;
    return true;
  }
}

const jsonText = (value: Json) => orUndefined(() => stringifyJson(value));

export function unpackArgs(text = "{}"): JsonObject {
  const args = tryParseJson(text);
  return isJsonObject(args) ? emptyIfTooDeep(args) : {};
}

export function unpackResult({ structured, ...rest }: PackedResult): ToolResult {
  return structured === undefined ? rest : { ...rest, structured: tryParseJson(structured) };
}
