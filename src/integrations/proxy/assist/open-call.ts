import type { Call, ToolResult } from "../../../core/sessions/episode.ts";
import { failureOf, toolResultOf } from "../../../core/sessions/mcp.ts";
import type { Conversation } from "../conversation.ts";
import { exactValueAt } from "./exact.ts";
import type { LiveTools } from "./live-tools.ts";
import type { Answer, Trigger } from "./own-requests.ts";

/** One of the agent's calls, from when it is sent. */
export interface OpenCall extends Trigger {
  call: Call;
  conversation: Conversation;
  tools: LiveTools;
  /** The host's name for itself. */
  client: string | undefined;
  /** False while the handshake forbids requests of our own. */
  mayAsk: boolean;
  sentMs: number;
}

/** Follows one call to its end. */
export interface CallFollower {
  /** Returns true to take over the answer. `result` is undefined when the answer is not final or cannot be read. */
  answered(answer: Answer | undefined, result: ToolResult | undefined): boolean;
  /** The host no longer wants an answer. May return what to call should the server give one all the same. */
  cancelled(): (() => void) | undefined;
}

/** What a tool gave, unless the answer is only a step toward that, or is too large to be searched for values. */
export function finalResultOf({ frame, response }: Answer): ToolResult | undefined {
  if (!response.result) return failureOf(exactValueAt(frame, response, ["error"]));
  const { resultType = "complete", task, content } = response.result;
  if (resultType !== "complete" || (task !== undefined && content === undefined)) return undefined;
  const result = exactValueAt(frame, response, ["result"]);
  return result === undefined ? undefined : toolResultOf(result);
}
