import type { Call, ToolResult } from "../episode/episode.ts";
import { type JsonObject, stringifyJson } from "../episode/json.ts";
import { head, tail } from "./clip.ts";

/** The most that a request may carry of a conversation. docs/privacy.md promises these. */
export const LIMITS = {
  requestChars: 1000,
  laterMessages: 4,
  messageChars: 600,
  earlierCalls: 16,
  earlierArgumentChars: 160,
  latestCalls: 4,
  resultChars: 1500,
  saidLastChars: 1500,
  repliedChars: 600,
} as const;

/** The user's latest message, and the agent's last message before it. */
export interface Exchange {
  agent: string;
  user: string;
}

/** The part of a conversation that questions may be asked about. It forgets the rest as it goes. */
export class Transcript {
  #request: string | undefined;
  #later: string[] = [];
  #agentLast: string | undefined;
  #exchange: Exchange | undefined;
  #calls: (Call & { result: string; failed: boolean })[] = [];

  /** Undefined until the user has said something. */
  get exchange(): Exchange | undefined {
    return this.#exchange;
  }

  hear(role: "user" | "assistant", text: string): void {
    if (!text.trim()) return;
    if (role === "assistant") {
      this.#agentLast = text;
      return;
    }
    this.#exchange = { agent: this.#agentLast ?? "", user: text };
    if (this.#request === undefined) this.#request = head(text, LIMITS.requestChars);
    else this.#later = [...this.#later, head(text, LIMITS.messageChars)].slice(-LIMITS.laterMessages);
  }

  /** A call of the agent's has returned, or a lookup has reached the agent. */
  saw({ tool, args }: Call, { text, failed }: ToolResult): void {
    const call = { tool, args, result: head(text, LIMITS.resultChars), failed };
    this.#calls = [...this.#calls, call].slice(-(LIMITS.earlierCalls + LIMITS.latestCalls));
  }

  /** A copy that can see lookups which may never reach the agent. */
  fork(): Transcript {
    const copy = new Transcript();
    copy.#request = this.#request;
    copy.#later = this.#later;
    copy.#agentLast = this.#agentLast;
    copy.#exchange = this.#exchange;
    copy.#calls = this.#calls;
    return copy;
  }

  /** The state of a question at a site. What nobody has said is left out. */
  state(goal?: string): JsonObject {
    return {
      ...(this.#request !== undefined && { customer_request: this.#request }),
      later_customer_messages: this.#later,
      ...(this.#agentLast !== undefined && { agent_last_message: head(this.#agentLast, LIMITS.messageChars) }),
      earlier_lookups: this.#calls.slice(0, -LIMITS.latestCalls).map(({ tool, args, failed }) => {
        return `${tool} ${head(stringifyJson(args), LIMITS.earlierArgumentChars)}${failed ? " (failed)" : ""}`;
      }),
      latest_results: this.#calls.slice(-LIMITS.latestCalls).map(({ tool, args, result }) => {
        return { tool, arguments: args, result };
      }),
      ...(goal ? { flow_goal: goal } : {}),
    };
  }
}

/** The state of the confirmation judge's question. */
export function confirmationState({ agent, user }: Exchange, { tool, args }: Call): JsonObject {
  return {
    agent_said_last: tail(agent, LIMITS.saidLastChars),
    customer_replied: head(user, LIMITS.repliedChars),
    call: { tool, arguments: args },
  };
}
