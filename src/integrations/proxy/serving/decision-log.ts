import type { JsonObject } from "../../../core/json/json.ts";
import type { Decision, HandBack, JudgedOffer } from "../../../core/predict/offer.ts";
import type { RequestId } from "../../../mcp/message.ts";
import { AppendLog } from "../../../storage/files/append-log.ts";
import {
  type DecisionLine,
  flowLogLine,
  type LoggedOffer,
  type Obstacle,
  type RunLine,
} from "../../../storage/formats/flow-log.ts";
import type { OpenCall } from "../assist/open-call.ts";
import { warnOnce } from "../stderr.ts";

/** Unless the proxy explores, a decision shows only this many of the offers that it passed over. */
const MAX_UNCHOSEN_OFFERS = 12;

export interface LogStyle {
  session: string;
  mode: "serve" | "shadow";
  decider: string;
  explores: boolean;
}

const rounded = (value: number) => Number(value.toPrecision(4));

/** One session's lines in the flow log. They hold arguments, and never a result or a message. */
export class DecisionLog {
  readonly #file: AppendLog;
  readonly #style: LogStyle;
  /** The request that carried each call, known by the call's own object of arguments. */
  readonly #requests = new WeakMap<JsonObject, RequestId>();

  constructor(path: string, style: LogStyle) {
    this.#file = new AppendLog(path, warnOnce);
    this.#style = style;
  }

  sent({ args }: { args: JsonObject }, id: RequestId): void {
    this.#requests.set(args, id);
  }

  decided(open: OpenCall, { round, offers, lookups, handBack }: Decision, ms: number, arbiter?: JsonObject): void {
    const unchosen = offers.filter((offer) => !lookups.includes(offer));
    const shown = this.#style.explores ? unchosen : unchosen.slice(0, MAX_UNCHOSEN_OFFERS);
    this.#decision(open, {
      round,
      offers: [...lookups.map((offer) => this.#offer(offer, true)), ...shown.map((offer) => this.#offer(offer, false))],
      more_offers: unchosen.length - shown.length || undefined,
      hand_back: handBack,
      arbiter,
      ms: rounded(ms),
    });
  }

  handedBack(open: OpenCall, obstacle: Obstacle | HandBack): void {
    this.#decision(open, { round: 0, offers: [], hand_back: obstacle, ms: 0 });
  }

  ran(
    open: OpenCall,
    { lookups, held_ms, ...run }: Pick<RunLine, "rounds" | "lookups" | "delivery" | "held_ms">,
  ): void {
    const outcomes = lookups.map((lookup) => ({
      ...lookup,
      chance: rounded(lookup.chance),
      ms: lookup.ms && rounded(lookup.ms),
    }));
    this.#file.append(
      `${flowLogLine({ kind: "run", ...this.#common(open), ...run, lookups: outcomes, held_ms: rounded(held_ms) })}\n`,
    );
  }

  close(): Promise<void> {
    return this.#file.close();
  }

  #decision(
    open: OpenCall,
    fields: Pick<DecisionLine, "round" | "offers" | "more_offers" | "hand_back" | "arbiter" | "ms">,
  ): void {
    this.#file.append(
      `${flowLogLine({ kind: "decision", ...this.#common(open), decider: this.#style.decider, ...fields })}\n`,
    );
  }

  #common({ conversation, request, call }: OpenCall) {
    const { session, mode } = this.#style;
    return {
      session,
      conversation: conversation.label,
      at_unix_ms: Date.now(),
      mode,
      call: request.id,
      site: call.tool,
    };
  }

  #offer(offer: JudgedOffer, chosen: boolean): LoggedOffer {
    return {
      tool: offer.tool,
      arguments: chosen || this.#style.explores ? offer.args : undefined,
      binding: offer.binding,
      verdict: offer.verdict,
      chance: rounded(offer.chance),
      threshold: rounded(offer.threshold),
      propensity: rounded(offer.propensity),
      evidence: offer.evidence.map(({ name, weight }) => ({ name, weight: rounded(weight) })),
      origins: offer.origins.map(({ arg, source, from }) => ({
        arg,
        source,
        from_tool: from?.tool,
        from_call: from && this.#requests.get(from.args),
      })),
      request: chosen ? this.#requests.get(offer.args) : undefined,
    };
  }
}
