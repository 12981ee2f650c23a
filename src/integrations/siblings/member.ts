// One proxy among its siblings. Each follows the whole conversation, so whichever is called can choose lookups.
import { localName, serverOf } from "../../core/flows/servers.ts";
import type { Offer } from "../../core/predict/offer.ts";
import type { Call } from "../../core/sessions/episode.ts";
import { findHost } from "../../hosts/known.ts";
import { guarded } from "../../mcp/stderr.ts";
import type { ConversationRef, Sink } from "../../runtime/events.ts";
import type { Lot } from "../../runtime/lot.ts";
import type { CallElsewhere, SiblingAnswer, Siblings } from "../../runtime/siblings.ts";
import { entryOf } from "../../util/collections.ts";
import { RecentMap } from "../../util/recent-map.ts";
import { type Asked, Asker } from "./asker.ts";
import { type PackedCall, Packer, type SiblingMessage, type ToldCaller, unpackArgs, unpackResult } from "./messages.ts";
import {
  addNote,
  type Neighbour,
  type Neighbourhood,
  type Note,
  type Resident,
  type Standing,
  siblingsAmong,
} from "./neighbourhood.ts";

const MAX_OPEN_CALLS = 4096;

/** What a member needs of its proxy. */
export interface LocalProxy {
  sink: Sink;
  lot: Lot;
  /** Whether a flow in use spans that server and this one. */
  spans(server: string): boolean;
  sourcesOf(offer: Offer): string[];
  /** `via` is the server that was called. */
  calledElsewhere(caller: ToldCaller, via: string, call: Call | undefined, isWrite: boolean): CallElsewhere;
}

/** What is open between this proxy and one neighbour. */
interface Dealings extends Asked {
  itsCalls: RecentMap<number, CallElsewhere>;
  /** By id: what cancels it. */
  itsAsks: Map<number, () => void>;
}

type Packed<Kind> = SiblingMessage & { kind: Kind };

export class Member implements Resident {
  readonly standing: Standing;
  readonly #local: LocalProxy;
  readonly #neighbourhood: Neighbourhood;
  readonly #dealings = new Map<Neighbour, Dealings>();
  readonly #barred = new WeakMap<ConversationRef, Map<string, number>>();

  constructor(
    identity: Pick<Standing, "server" | "host" | "isShared" | "startedMs">,
    local: LocalProxy,
    join: (resident: Resident) => Neighbourhood,
  ) {
    this.standing = { ...identity, called: [], told: [], lot: local.lot.state };
    this.#local = local;
    this.#neighbourhood = join(this);
    local.lot.siblings = {
      states: () => [...this.#siblingsOf({ names: [] }).values()].map(({ standing }) => standing.lot),
      tell: () => this.#neighbourhood.announce(),
    };
  }

  leave(): void {
    this.#neighbourhood.leave();
    for (const neighbour of [...this.#dealings.keys()]) this.lost(neighbour);
  }

  /** For one call, or one message. */
  siblings(conversation: ConversationRef, caller: ToldCaller): Siblings {
    const { sink, sourcesOf, spans } = this.#local;
    const siblings = new Map<string, Asked>();
    for (const [server, neighbour] of this.#siblingsOf(caller))
      if (spans(server)) siblings.set(server, this.#with(neighbour));
    const barred = entryOf(this.#barred, conversation, () => new Map<string, number>());
    const onCall = () => this.#note("called", caller);
    return new Asker({ server: this.standing.server, caller, siblings, barred, sink, sourcesOf, onCall });
  }

  receive(from: Neighbour, message: SiblingMessage): void {
    const dealings = this.#with(from);
    dealings.isSilent = false;
    guarded("hearing from another proxy", () => {
      if (message.kind === "ask") this.#answer(dealings, message);
      else if (message.kind === "answers") dealings.ourAsks.get(message.id)?.(message.answers);
      else if (message.kind === "cancel") dealings.itsAsks.get(message.id)?.();
      else if (message.kind === "called") this.#called(dealings, message);
      else if (message.kind === "returned") this.#returned(dealings, message);
      else this.#ended(dealings, message);
    });
  }

  lost(neighbour: Neighbour): void {
    const dealings = this.#with(neighbour);
    dealings.isSilent = true;
    guarded("going on without another proxy", () => {
      for (const call of dealings.itsCalls.values()) call.ended();
      for (const cancel of [...dealings.itsAsks.values()]) cancel();
      for (const settle of [...dealings.ourAsks.values()]) settle([]);
    });
    this.#dealings.delete(neighbour);
  }

  #with(neighbour: Neighbour): Dealings {
    return entryOf(this.#dealings, neighbour, () => ({
      neighbour,
      itsCalls: new RecentMap(MAX_OPEN_CALLS),
      itsAsks: new Map(),
      ourAsks: new Map(),
      isSilent: false,
    }));
  }

  #siblingsOf({ names, host }: ToldCaller): Map<string, Neighbour> {
    const ownServers = findHost(host)?.hooks?.serversPerConversation && this.standing.host !== undefined;
    return siblingsAmong(this.#neighbourhood.neighbours(), this.standing, names[0]?.[1], ownServers);
  }

  #note(how: Note["how"], { names }: ToldCaller): void {
    const name = names[0]?.[1];
    if (name !== undefined && addNote(this.standing, { how, name })) this.#neighbourhood.announce({ how, name });
  }

  #called({ neighbour, itsCalls }: Dealings, { id, caller, call, isWrite }: Packed<"called">): void {
    const { server } = neighbour.standing;
    // Each side must take the other for the conversation's own.
    if (!this.#local.spans(server) || this.#siblingsOf(caller).get(server) !== neighbour) return;
    this.#note("told", caller);
    itsCalls.set(id, this.#local.calledElsewhere(caller, server, call && this.#unpack(call), isWrite));
  }

  #returned({ itsCalls }: Dealings, { id, result }: Packed<"returned">): void {
    itsCalls.get(id)?.returned(result && unpackResult(result));
  }

  #ended({ itsCalls }: Dealings, { id, result, delivered }: Packed<"ended">): void {
    const call = itsCalls.get(id);
    itsCalls.delete(id);
    if (result) call?.returned(unpackResult(result));
    call?.ended(delivered.map((it) => ({ ...this.#unpack(it), chance: it.chance, result: unpackResult(it.result) })));
  }

  #answer({ neighbour, itsCalls, itsAsks }: Dealings, { id, callId, lookups, from, waitMs }: Packed<"ask">): void {
    let isOpen = true;
    const answer = (given: SiblingAnswer[]) => {
      isOpen = false;
      itsAsks.delete(id);
      const packer = new Packer();
      const answers = given.map((it) => (typeof it === "string" ? it : (packer.result(it) ?? "unanswered")));
      neighbour.send({ kind: "answers", id, answers });
    };
    const call = itsCalls.get(callId);
    const own = lookups.map((lookup) => ({ ...this.#unpack(lookup), chance: lookup.chance }));
    if (!call || own.some(({ tool }) => serverOf(tool) !== undefined)) return void answer(own.map(() => "declined"));
    call.asked({ lookups: own, from, waitMs, answer });
    if (isOpen) itsAsks.set(id, call.cancel);
  }

  #unpack({ tool, args }: PackedCall): Call {
    return { tool: localName(this.standing.server, tool), args: unpackArgs(args) };
  }
}
