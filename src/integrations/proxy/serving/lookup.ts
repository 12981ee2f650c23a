import type { JudgedOffer } from "../../../core/predict/offer.ts";
import type { ToolResult } from "../../../core/sessions/episode.ts";
import type { RequestId } from "../../../mcp/message.ts";
import { finalResultOf, type OpenCall } from "../assist/open-call.ts";
import type { Answer, OwnRequests } from "../assist/own-requests.ts";
import { isAllText } from "../delivery/carrier.ts";

export interface LookupEvents {
  onSettled(lookup: Lookup): void;
  onInterruption(tool: string): void;
}

/** One call that the proxy makes for the agent. */
export class Lookup {
  readonly offer: JudgedOffer;
  readonly round: number;
  readonly id: RequestId;
  /** Undefined until it is answered, and when the answer cannot stand in for the agent's own call. */
  result: ToolResult | undefined;
  /** Why there is no result, where the answer says. */
  loss: "not-text" | "too-large" | undefined;
  /** How long it took to settle. */
  ms: number | undefined;
  readonly #sentMs = performance.now();

  constructor(offer: JudgedOffer, round: number, carrier: OpenCall, requests: OwnRequests, events: LookupEvents) {
    this.offer = offer;
    this.round = round;
    const settle = (answer: Answer | undefined) => {
      this.#take(answer);
      events.onSettled(this);
    };
    this.id = requests.send(carrier, {
      method: "tools/call",
      params: { name: offer.tool, arguments: offer.args },
      tags: { conversation: carrier.conversation.label, for: carrier.request.id },
      onAnswer: settle,
      onInterruption: () => {
        events.onInterruption(offer.tool);
        requests.cancel(this.id, "it needs the user");
        settle(undefined);
      },
    });
  }

  /** Whether the server did its part. */
  get worked(): boolean {
    return this.result?.failed === false;
  }

  #take(answer: Answer | undefined): void {
    this.ms = performance.now() - this.#sentMs;
    if (!answer) return;
    const result = finalResultOf(answer);
    if (!result && answer.frame.isSkimmed) this.loss = "too-large";
    else if (result?.failed === false && !isAllText(answer)) this.loss = "not-text";
    else this.result = result;
  }
}
