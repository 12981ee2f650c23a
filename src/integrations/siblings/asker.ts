// The side of the proxy that the agent called. It tells its siblings of the call, and asks them for lookups.
import { qualified, serverOf } from "../../core/flows/servers.ts";
import type { Delivered, Offer } from "../../core/predict/offer.ts";
import type { Call, ToolResult } from "../../core/sessions/episode.ts";
import { guarded, warnOnce } from "../../mcp/stderr.ts";
import type { CallRef, Sink } from "../../runtime/events.ts";
import type { SiblingAnswer, Siblings } from "../../runtime/siblings.ts";
import { catchUp, POSTPONE_MS, postpone } from "../../util/postpone.ts";
import { randomTag } from "../../util/tag.ts";
import { logAsk } from "./lookup-log.ts";
import {
  type PackedAnswer,
  type PackedLookup,
  Packer,
  type SiblingMessage,
  type ToldCaller,
  unpackResult,
} from "./messages.ts";
import type { Neighbour } from "./neighbourhood.ts";

/** How long a tool is not asked for once its proxy has barred it. */
const BARRED_MS = 60_000;
/** The share of our wait after which a sibling is to answer with what it has. */
const ANSWERING_SHARE = 0.9;
const TELLING = "telling other proxies of a call";
const ID_PREFIX = `stretto-${randomTag()}`;

let count = 0;

/** A neighbour, with what this proxy has asked of it. */
export interface Asked {
  neighbour: Neighbour;
  /** By id: what takes the answers. */
  ourAsks: Map<number, (answers: PackedAnswer[]) => void>;
  /** It has gone, or has let an ask go unanswered and said nothing since. */
  isSilent: boolean;
}

export interface AskerParts {
  server: string;
  caller: ToldCaller;
  /** By server. One that comes later has not heard of the call, and is not asked. */
  siblings: Map<string, Asked>;
  /** By tool: until when it is barred in this conversation. */
  barred: Map<string, number>;
  sink: Sink;
  /** Where a lookup's values come from, as an `Ask` names that. */
  sourcesOf(offer: Offer): string[];
  onCall(): void;
}

/** The siblings of one call, or of one message of the user's. */
export class Asker implements Siblings {
  readonly #parts: AskerParts;
  readonly #callId = ++count;
  /** What the siblings have been told last. */
  #state: "untold" | "called" | "returned" | "ended" = "untold";
  #isWrite = false;
  #result: ToolResult | undefined;
  /** A result that has to wait is told of meanwhile. One that does not is told of with its lookups, in one message. */
  #resultTimer: NodeJS.Timeout | undefined;

  constructor(parts: AskerParts) {
    this.#parts = parts;
  }

  reaches(tool: string): boolean {
    const { siblings, barred } = this.#parts;
    return siblings.get(serverOf(tool) ?? "")?.isSilent === false && Date.now() >= (barred.get(tool) ?? 0);
  }

  called(call: Call, isWrite: boolean): void {
    this.#parts.onCall();
    this.#isWrite = isWrite;
    this.#tell(call);
  }

  returned(result: ToolResult): void {
    this.#result = result;
  }

  ended(lookups: Delivered[] = []): void {
    if (lookups.length > 0) this.#tell();
    const state = this.#state;
    if (state === "untold" || state === "ended") return;
    this.#state = "ended";
    const tell = () => {
      const packer = new Packer();
      const delivered = lookups.flatMap(({ offer, result: its }) => {
        const result = packer.result(its);
        return result ? this.#pack(offer, packer).map((lookup) => ({ ...lookup, result })) : [];
      });
      const result = state === "called" && this.#result ? packer.result(this.#result) : undefined;
      this.#tellAll({ kind: "ended", id: this.#callId, result, delivered });
    };
    // Siblings must hear that the call is over before the agent's next one. If they have, the host goes first.
    if (state === "called") tell();
    else postpone(() => guarded(TELLING, tell));
  }

  ask(
    open: CallRef,
    server: string,
    offers: Offer[],
    waitMs: number,
    onAnswers: (answers: SiblingAnswer[]) => void,
  ): ReturnType<Siblings["ask"]> {
    const { siblings, barred, sink, sourcesOf } = this.#parts;
    const [id, sentMs, packer] = [++count, performance.now(), new Packer()];
    const lookups = offers.flatMap((offer) => this.#pack(offer, packer));
    const found = siblings.get(server);
    const sibling = lookups.length === offers.length && !found?.isSilent ? found : undefined;
    const from = [...new Set(offers.flatMap(sourcesOf))];
    this.#tell();
    // They make no lookups until they hear that a write is over.
    if (this.#isWrite) this.#tellResult();
    sibling?.neighbour.send({ kind: "ask", id, callId: this.#callId, lookups, from, waitMs: ANSWERING_SHARE * waitMs });
    this.#resultTimer ??= setTimeout(() => guarded(TELLING, () => this.#tellResult()), POSTPONE_MS).unref();

    const ids = offers.map((_, i) => `"${ID_PREFIX}-${id}-${i + 1}"`);
    const close = () => {
      clearTimeout(timer);
      return sibling?.ourAsks.delete(id) === true;
    };
    const log = (answers: PackedAnswer[], answeredMs: number) =>
      logAsk(sink, { open, server, ids, lookups, sentMs }, answers, answeredMs);
    const settle = (answers: PackedAnswer[]) => {
      const answeredMs = performance.now();
      catchUp();
      if (close()) postpone(() => guarded("logging lookups", () => log(answers, answeredMs)));
      for (const [i, { tool }] of offers.entries())
        if (answers[i] === "barred") barred.set(tool, Date.now() + BARRED_MS);
      onAnswers(answers.map((answer) => (typeof answer === "string" ? answer : unpackResult(answer))));
    };
    const giveUp = () => {
      if (!sibling) return settle(offers.map(() => "declined"));
      sibling.isSilent = true;
      warnOnce(`the proxy of ${server} did not answer in time, so it is asked for no lookups until it does`);
      settle([]);
    };
    const timer = setTimeout(giveUp, sibling ? waitMs : 0);
    sibling?.ourAsks.set(id, settle);
    const cancel = () => {
      if (!close()) return;
      log([], performance.now());
      sibling?.neighbour.send({ kind: "cancel", id });
    };
    return { ids, cancel };
  }

  /** Siblings hear of a message only once it brings lookups, since most bring none. */
  #tell(given?: Call): void {
    if (this.#state !== "untold") return;
    this.#state = "called";
    // A call that is too large to tell of is still a read or a write.
    const call = given && { tool: this.#wholeName(given.tool), args: new Packer().args(given.args) ?? "{}" };
    this.#tellAll({ kind: "called", id: this.#callId, caller: this.#parts.caller, call, isWrite: this.#isWrite });
  }

  #tellResult(): void {
    if (this.#state !== "called" || !this.#result) return;
    this.#state = "returned";
    this.#tellAll({ kind: "returned", id: this.#callId, result: new Packer().result(this.#result) });
  }

  #tellAll(message: SiblingMessage): void {
    for (const { neighbour } of this.#parts.siblings.values()) neighbour.send(message);
  }

  /** Gives none if there is no room for it. */
  #pack({ tool, args: given, chance }: Offer, packer: Packer): PackedLookup[] {
    const args = packer.args(given);
    return args === undefined ? [] : [{ tool: this.#wholeName(tool), args, chance }];
  }

  #wholeName(tool: string): string {
    return serverOf(tool) === undefined ? qualified(this.#parts.server, tool) : tool;
  }
}
