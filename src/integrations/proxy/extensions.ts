// Where the System-One model joins the proxy.

import type { Flow } from "../../core/flows/format.ts";
import type { JsonObject } from "../../core/json/json.ts";
import type { Offer } from "../../core/predict/offer.ts";
import type { Tool } from "../../core/sessions/tool.ts";
import type { Frame } from "../../mcp/frame.ts";
import type { Request } from "../../mcp/message.ts";
import type { Side } from "../../mcp/side.ts";
import type { Utterance } from "../../storage/formats/context-file.ts";
import type { AnsweredCall, Conversation } from "./conversation.ts";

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

/**
 * Stands in front of a session's server, and may hold the host's frames or answer them itself. The proxy's own requests
 * pass through it too, with `context.own`; its own answers must carry the same mark.
 */
export type Gate = (server: Side, session: SessionView) => Side;

export interface RescoringInput {
  flow: Flow;
  offers: Offer[];
  said: Utterance[];
  /** The latest calls, with this run's answered lookups last. */
  calls: AnsweredCall[];
  /** Aborted when the proxy stops waiting and goes on with the offers as they were. */
  signal: AbortSignal;
}

/** Gives the offers other chances. `log` goes into the decision's line of the flow log. */
export type Rescorer = (input: RescoringInput) => Promise<{ offers: Offer[]; log?: JsonObject }>;
