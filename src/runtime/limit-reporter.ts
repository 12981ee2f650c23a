// Says what kept lookups from being made: the host's rules, or a budget.
import type { Verdict } from "../core/predict/offer.ts";
import type { ActiveFlow } from "./active-flow.ts";
import type { Restrictions, ToolList } from "./adapter.ts";
import type { ConversationRef, DecisionEvent, Sink } from "./events.ts";

/** Those that outlast a call. The flow log tells of the others. */
const BUDGETS: Partial<Record<Verdict, string>> = {
  "over-request-limit": "a request has had all the lookups that --flow-per-request allows, so the rest of it gets none",
  "over-session-limit": "a conversation has had all the lookups that --flow-per-session allows, so it gets no more",
};

export class LimitReporter {
  readonly #sink: Sink;
  /** By conversation: what its log last said of the rules. */
  readonly #logged = new WeakMap<ConversationRef, string>();

  constructor(sink: Sink) {
    this.#sink = sink;
  }

  rules(
    conversation: ConversationRef,
    flow: ActiveFlow,
    tools: ToolList,
    { problem, holdsBack }: Restrictions,
    maxSize: number,
  ): void {
    const reasons = flow.allowed.flatMap((name) => {
      const reason = holdsBack(tools.get(name) ?? flow.recorded(name) ?? { name });
      return reason ? [{ name, reason }] : [];
    });
    const state = reasons.length > 0 || Number.isFinite(maxSize) ? JSON.stringify([reasons, maxSize]) : undefined;
    if (state === undefined || state === this.#logged.get(conversation)) return;
    this.#logged.set(conversation, state);
    this.#sink.emit({ type: "rules", conversation, heldBack: reasons.map(({ name }) => name), maxSize });
    const texts = problem
      ? [`nothing is looked up, since ${problem}`]
      : reasons.map(({ name, reason }) => `${name} is not looked up: ${reason}`);
    for (const text of texts) this.#sink.emit({ type: "warning", text });
  }

  budgets({ offers }: DecisionEvent["decision"]): void {
    const text = offers.map(({ verdict }) => BUDGETS[verdict]).find(Boolean);
    if (text) this.#sink.emit({ type: "warning", text });
  }
}
