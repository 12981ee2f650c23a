import { basename } from "node:path";
import { type JsonObject, stringifyJson } from "../../core/json/json.ts";
import type { JudgedOffer } from "../../core/predict/offer.ts";
import type { DecisionEvent, RunEvent, RunnerEvent, Sink } from "../../runtime/events.ts";
import { FORMAT_VERSIONS } from "../../util/format-versions.ts";
import { AppendLog } from "../files/append-log.ts";
import { SIDE_LOG_ENDINGS } from "../files/side-logs.ts";
import type { FlowLogLine, LoggedOffer } from "./flow-log.ts";

const { stretto_flow_log } = FORMAT_VERSIONS;

/** Unless the proxy explores, a decision shows only this many of the offers that it passed over. */
const MAX_UNCHOSEN_OFFERS = 12;

const rounded = (value: number) => Number(value.toPrecision(4));

/** Writes one session's lines of the flow log. They hold arguments, and never a result or a message. */
export class FlowLogWriter implements Sink {
  readonly #file: AppendLog;
  readonly #session: string;
  /** The session log holds every value that an offer can take, so beside it their arguments reveal nothing more. */
  readonly #isBesideSession: boolean;
  /** The request that carried each call, known by the call's own object of arguments. */
  readonly #requests = new WeakMap<JsonObject, string>();

  constructor(path: string, session: string, onFailure: (message: string) => void) {
    this.#file = new AppendLog(path, onFailure);
    this.#session = session;
    this.#isBesideSession = basename(path) === session + SIDE_LOG_ENDINGS.flow;
  }

  emit(event: RunnerEvent): void {
    if (event.type === "sent") this.#requests.set(event.call.args, event.id);
    else if (event.type === "decision") this.#file.append(`${flowLogLine(this.#decision(event))}\n`);
    else if (event.type === "run") this.#file.append(`${flowLogLine(this.#run(event))}\n`);
  }

  close(): Promise<void> {
    return this.#file.close();
  }

  #decision(event: DecisionEvent): FlowLogLine {
    const { decision, decider, explores, ranking, ms } = event;
    const unchosen = decision.offers.filter((offer) => !decision.lookups.includes(offer));
    const shown = explores ? unchosen : unchosen.slice(0, MAX_UNCHOSEN_OFFERS);
    return {
      kind: "decision",
      ...this.#common(event),
      decider,
      round: decision.round,
      offers: [
        ...decision.lookups.map((offer) => this.#offer(offer, true, this.#requests.get(offer.args))),
        ...shown.map((offer) => this.#offer(offer, explores || this.#isBesideSession)),
      ],
      more_offers: unchosen.length - shown.length || undefined,
      hand_back: decision.handBack,
      arbiter: ranking,
      ms: rounded(ms),
    };
  }

  #run(event: RunEvent): FlowLogLine {
    const lookups = event.lookups.map(({ offer, id, round, delivered, why, result, ms }) => ({
      tool: offer.tool,
      request: id,
      round,
      chance: rounded(offer.chance),
      delivered,
      why,
      chars: result?.text.length,
      ms: ms && rounded(ms),
    }));
    const { rounds, delivery, heldMs } = event;
    return { kind: "run", ...this.#common(event), rounds, lookups, delivery, held_ms: rounded(heldMs) };
  }

  #common({ after: { conversation, id, call }, role }: DecisionEvent | RunEvent) {
    const at_unix_ms = Date.now();
    return {
      session: this.#session,
      conversation: conversation.label,
      at_unix_ms,
      mode: role,
      call: id,
      site: call.tool,
    };
  }

  #offer(offer: JudgedOffer, withArguments: boolean, request?: string): LoggedOffer {
    return {
      tool: offer.tool,
      arguments: withArguments ? offer.args : undefined,
      binding: offer.binding,
      verdict: offer.verdict,
      cause: offer.cause,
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
      request,
    };
  }
}

/** The text of a line, without its newline. */
export function flowLogLine(line: FlowLogLine): string {
  return stringifyJson({ stretto_flow_log, ...line });
}
