import { hashText } from "../util/random.ts";
import { RecentMap } from "../util/recent-map.ts";
import { type ContextLine, Conversation } from "./conversation.ts";
import type { Sink } from "./events.ts";
import { Lot } from "./lot.ts";

export { IDLE_GAP_MS } from "./lot.ts";

const MAX_CONVERSATIONS = 256;
const MAX_LABELS = 16_384;
const MAX_LABEL_CHARS = 200;

/** Who makes a call, as far as the adapter can tell. */
export interface Caller {
  /** Every name that the host gives the conversation, each under its key. The first labels it in the logs. */
  names: [key: string, value: string][];
  credential?: string;
  /** The headers that the credential stands for in this call. They may change while it stays the same. */
  headers?: Record<string, string>;
}

/** Two calls are of one conversation only if all of this is equal, since two people can share any part of it. */
export const identityOf = ({ names, credential }: Caller): string => JSON.stringify([names, credential]);

interface ConversationsOptions {
  sink: Sink;
  /** Whether the connection's requests may come from several hosts. */
  shared?: boolean;
  /** Whether calls without a name are known to be one person's all the same. */
  isSingle?: boolean;
}

interface Remembered {
  conversation: Conversation;
  /** Its name, or its number among the nameless. */
  drawnAs: string | number;
}

/** Tells apart the conversations that one connection carries. */
export class Conversations {
  readonly lot = new Lot();
  readonly #options: ConversationsOptions;
  readonly #remembered = new RecentMap<string, Remembered>(MAX_CONVERSATIONS);
  readonly #salt = String(Math.random());
  #latest: Remembered | undefined;
  /** The hash of the identity that each label stands for. It outlives the conversation, as the log does. */
  readonly #labels = new RecentMap<string, number>(MAX_LABELS);
  #unnamed = 0;

  constructor(options: ConversationsOptions) {
    this.#options = options;
  }

  /** The conversation that makes a call, having heard all that was said before it. `readNew` gives what is said in it. */
  of(caller: Caller, readNew: () => ContextLine[]): Conversation {
    const key = identityOf(caller);
    const drawnAs = caller.names[0]?.[1] ?? this.lot.nameless();
    let entry = this.#remembered.get(key);
    // Among hosts that no credential tells apart, a name is one conversation's on every replica.
    const isShared = this.#options.shared === true && caller.credential === undefined;
    if (entry?.drawnAs !== drawnAs)
      entry = { conversation: this.#begin(caller, this.lot.draw(drawnAs, isShared)), drawnAs };
    this.#remembered.set(key, entry);
    this.#latest = entry;
    entry.conversation.readNew = readNew;
    entry.conversation.listen();
    return entry.conversation;
  }

  /** Resets the idle timer when a call returns, since the time that it took was not idle. */
  noteResult(): void {
    if (typeof this.#latest?.drawnAs === "number") this.lot.noteActivity();
  }

  /** Listens once more, since the last reply comes after the last call. */
  close(readNew: () => ContextLine[]): void {
    if (this.#remembered.size === 0) this.of({ names: [] }, readNew);
    for (const { conversation } of [...this.#remembered.values()].reverse()) conversation.listen();
  }

  #begin(caller: Caller, draw: number): Conversation {
    const { sink, shared = false, isSingle = false } = this.#options;
    const name = caller.names[0]?.[1];
    // The hash is salted, since the logs must not tell the credential.
    const hash = hashText(this.#salt + identityOf(caller) + (name ?? ++this.#unnamed));
    const label = name === undefined ? this.#nextUnnamedLabel(hash) : this.#label(name, hash);
    const isNamed = name !== undefined || (isSingle && !shared);
    return new Conversation({ label, isNamed, isAnonymous: shared && !isNamed, draw, sink });
  }

  #nextUnnamedLabel(hash: number): string | undefined {
    return this.#unnamed === 1 ? undefined : this.#label(`conversation~${this.#unnamed}`, hash);
  }

  /** The name, with a suffix if it already stands for another conversation. */
  #label(name: string, hash: number): string {
    const wanted = name.slice(0, MAX_LABEL_CHARS);
    const label = (this.#labels.get(wanted) ?? hash) === hash ? wanted : `${wanted}~${hash.toString(36)}`;
    this.#labels.set(label, hash);
    return label;
  }
}
