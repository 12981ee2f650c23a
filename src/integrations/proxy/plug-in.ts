import type { Tool } from "../../core/sessions/tool.ts";
import type { Frame } from "../../mcp/frame.ts";
import type { Request } from "../../mcp/message.ts";
import type { Side } from "../../mcp/side.ts";
import type { Ranker } from "../../runtime/adapter.ts";
import type { Conversation } from "../../runtime/conversation.ts";
import type { Sink } from "../../runtime/events.ts";

/** What a gate may ask of its session. `frame` is the one that holds the call in question. */
export interface SessionView {
  id: string;
  /** The call's conversation, with all that was said before the call. */
  conversationOf(frame: Frame, call: Request): Conversation;
  /** The tool as the server lists it now. */
  toolOf(frame: Frame, name: string): Tool | undefined;
  /** Undefined if the tool list is known or cannot be had; else resolves, within a bounded time, once it is. */
  toolsKnown(frame: Frame, call: Request): Promise<void> | undefined;
}

/** What a plug-in adds to each of the proxy's sessions. */
export interface PlugIn {
  sink: Sink;
  ranker?: Ranker;
  /**
   * Stands in front of a session's server, and may hold the host's frames or answer them itself. The proxy's own
   * requests pass through it too, with `context.own`; its own answers must carry the same mark.
   */
  gate?(server: Side, session: SessionView): Side;
}
