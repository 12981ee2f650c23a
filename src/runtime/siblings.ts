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
  /** The server has answered it. */
  returned(result: ToolResult): void;
  /** Tells them of the lookups that the agent gets with the result or the message. Only the first time counts. */
  ended(delivered?: Delivered[]): void;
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

/** Takes in what a sibling gives the agent. */
export interface SiblingOutcome {
  /** Its server is done with the call. Only the first time counts, and `ended` stands for it. */
  returned(result?: ToolResult): void;
  ended(delivered?: (AskedLookup & { result: ToolResult })[]): void;
}

/** A call that the agent has made of a sibling, or a message that a sibling is answering. */
export interface CallElsewhere extends SiblingOutcome {
  /** Makes lookups for it, as far as this server's policy, rules and limits allow. */
  asked(ask: Ask): void;
  /** Gives up the lookups that are under way. */
  cancel(): void;
}
