// What an adapter gives the runner under a flow across servers. Siblings are the proxies of a conversation's other servers.
import type { AskedLookup, Delivered, Offer } from "../core/predict/offer.ts";
import type { Call, ToolResult } from "../core/sessions/episode.ts";
import type { CallRef } from "./events.ts";

/** `declined` says that the lookup was never made, and `barred` that no call of its tool would be. */
export type SiblingAnswer = ToolResult | "unanswered" | "declined" | "barred";

/** The siblings of one call, or of one message of the user's. Their tools are named with their servers. */
export interface Siblings {
  /** Whether a lookup of this tool can be asked for now. */
  reaches(tool: string): boolean;
  /** Asks one sibling for lookups. `onAnswers` is called at most once, within `waitMs`, and never before this returns. */
  ask(
    open: CallRef,
    server: string,
    lookups: Offer[],
    waitMs: number,
    onAnswers: (answers: SiblingAnswer[]) => void,
  ): { ids: string[]; cancel(): void };
  /** Tells them of the agent's call. */
  called(call: Call, isWrite: boolean): void;
  /** Tells them what the agent gets for the call, or with the message. Only the first time counts. */
  ended(result?: ToolResult, delivered?: Delivered[]): void;
}

/** What a sibling asks of this server. */
export interface Ask {
  lookups: AskedLookup[];
  /** The other servers whose values they carry, and `MESSAGE_SITE` for those of the user's message. */
  from: string[];
  waitMs: number;
  /** Called once. */
  answer(answers: SiblingAnswer[]): void;
}

/** Takes what a sibling gave the agent: a result, if one came, and the lookups in it. */
export type SiblingEnding = (result?: ToolResult, delivered?: (AskedLookup & { result: ToolResult })[]) => void;

/** A call that the agent has made of a sibling, or a message that a sibling is answering. */
export interface CallElsewhere {
  /** Makes lookups for it, as far as this server's policy, rules and limits allow. */
  asked(ask: Ask): void;
  /** Gives up the lookups that are under way. */
  cancel(): void;
  ended: SiblingEnding;
}
