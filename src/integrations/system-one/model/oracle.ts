import { once } from "node:events";
import { isJsonObject } from "../../../core/json/json.ts";
import { causeOf } from "../../../util/errors.ts";
import { type OracleResponse, responseTo } from "./answer.ts";
import type { AnswerCache } from "./cache.ts";
import { type Failure, type NoAnswer, noAnswer } from "./failure.ts";
import type { Sending } from "./jev.ts";
import { type OracleRequest, type Query, toRequest } from "./request.ts";

const DEFAULT_MODEL = "jev-latest";

export type OracleKind = "jev" | "replay";

export interface OracleOptions {
  /** `replay` answers from the cache alone. */
  kind: OracleKind;
  cache: AnswerCache;
  /** Fields to leave out of every state. */
  omit: string[];
  warn: (text: string) => void;
}

export type OracleReply = { response: OracleResponse; cached: boolean; failure?: undefined } | NoAnswer;

/** The one way to the System-One model. It never throws, and only a whole answer is cached. */
export class Oracle {
  readonly #options: OracleOptions;
  readonly #jev: Promise<typeof import("./jev.ts")> | Failure;
  #warnedOfCache = false;

  constructor(options: OracleOptions) {
    this.#options = options;
    if (options.kind === "replay") this.#jev = noAnswer("not-cached").failure;
    else this.#jev = process.env.TYPESAFE_API_KEY?.trim() ? import("./jev.ts") : noAnswer("no-key").failure;
  }

  /** Why nothing but the cache can answer, if that is so. */
  get cannotSend(): Failure | undefined {
    return this.#jev instanceof Promise ? undefined : this.#jev;
  }

  omits(field: string): boolean {
    return this.#options.omit.includes(field);
  }

  prepare({ model, state, questions }: Query): OracleRequest {
    return toRequest({
      model: model ?? (process.env.TYPESAFE_DEFAULT_MODEL?.trim() || DEFAULT_MODEL),
      state: isJsonObject(state)
        ? Object.fromEntries(Object.entries(state).filter(([field]) => !this.omits(field)))
        : state,
      questions,
    });
  }

  /** Answers from the cache or the service, and gives up the moment that `deadline` aborts. */
  async ask(request: OracleRequest, deadline: AbortSignal): Promise<OracleReply> {
    if (deadline.aborted) return noAnswer("too-slow");
    const late = once(deadline, "abort").then(() => noAnswer("too-slow"));
    const reply = this.recall(request).then((cached) => cached ?? this.send(request, { signal: deadline }));
    return Promise.race([late, reply.catch(() => noAnswer("unreachable"))]);
  }

  async recall(request: OracleRequest): Promise<OracleReply | undefined> {
    const response = responseTo(request.questions, await this.#options.cache.get(request.key));
    return response && { response, cached: true };
  }

  async send(request: OracleRequest, sending: Sending = {}): Promise<OracleReply> {
    if (!(this.#jev instanceof Promise)) return { failure: this.#jev };
    const outcome = await (await this.#jev).askJev(request, sending);
    if ("failure" in outcome) return outcome;
    await this.#options.cache.put(request.key, outcome.response).catch((error) => {
      if (!this.#warnedOfCache) this.#options.warn(`answers are not being cached: ${causeOf(error)}`);
      this.#warnedOfCache = true;
    });
    return { response: outcome.response, cached: false };
  }
}
