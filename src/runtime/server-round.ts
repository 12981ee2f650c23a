import type { Offer, Verdict } from "../core/predict/offer.ts";
import type { LookupAnswer, SentLookup, ToolServer } from "./adapter.ts";
import type { LookupReport } from "./events.ts";
import { PacedRound } from "./pacing/paced-round.ts";
import type { ServerLoad } from "./pacing/server-load.ts";

/** What all the rounds of a connection share. */
export interface RoundParts {
  load: ServerLoad;
  warn(text: string): void;
  onNeedsUser(tool: string): void;
}

/** The run that a round is part of. */
interface RoundOwner {
  /** Does the work unless the run is over. */
  step(work: () => void): void;
  onSent?(id: string, offer: Offer): void;
  onAnswer(lookup: LookupReport): void;
}

/** Makes one round's lookups on the runner's own server, and writes into their reports what became of them. */
export class ServerRound {
  readonly #parts: RoundParts;
  readonly #server: ToolServer;
  readonly #owner: RoundOwner;
  readonly #paced: PacedRound;
  readonly #lookups: LookupReport[];
  readonly #sent: SentLookup[] = [];

  constructor(parts: RoundParts, server: ToolServer, lookups: LookupReport[], leftMs: number, owner: RoundOwner) {
    this.#parts = parts;
    this.#server = server;
    this.#owner = owner;
    this.#lookups = lookups;
    this.#paced = new PacedRound(
      parts.load,
      lookups.map(({ offer }) => offer),
      leftMs,
    );
  }

  /** The lookups that are not to be made, and why. */
  get withheld(): ReadonlyMap<Offer, Verdict> {
    return this.#paced.withheld;
  }

  /** Whether every lookup that was sent has been answered. */
  get isIdle(): boolean {
    return this.#paced.isIdle;
  }

  sendWhatFits(): void {
    const offers = this.#paced.take();
    for (const lookup of this.#lookups) if (offers.includes(lookup.offer)) this.#send(lookup);
  }

  /** Unless it was `cutShort` before its deadline, its times tell about the server. */
  end(cutShort: boolean): void {
    this.#paced.end(cutShort);
    for (const lookup of this.#lookups) if (lookup.id === undefined) lookup.why = "not-sent";
  }

  /** Tells the server of the lookups that it has not answered. */
  cancel(): void {
    for (const sent of this.#sent) sent.cancel("the result that was to carry it has gone");
  }

  #send(lookup: LookupReport): void {
    const sentMs = performance.now();
    const sent = this.#server.callTool(lookup.offer, (answer) => {
      lookup.ms = performance.now() - sentMs;
      if (answer === "needs-user") this.#parts.onNeedsUser(lookup.offer.tool);
      this.#owner.step(() => this.#settle(lookup, answer));
    });
    lookup.id = sent.id;
    this.#sent.push(sent);
    this.#owner.onSent?.(sent.id, lookup.offer);
  }

  #settle(lookup: LookupReport, answer: LookupAnswer): void {
    if (typeof answer !== "string") lookup.result = answer;
    else if (answer === "too-large") lookup.why = answer;
    this.#paced.answered(lookup.offer, lookup.result, this.#parts.warn);
    this.sendWhatFits();
    this.#owner.onAnswer(lookup);
  }
}
