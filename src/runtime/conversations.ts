import { hashText, seededRandom } from "../util/random.ts";
import { RecentMap } from "../util/recent-map.ts";
import { type ContextLine, Conversation } from "./conversation.ts";
import type { Sink } from "./events.ts";

/** Where the host names no conversation, a call after this much quiet begins a new one. */
export const IDLE_GAP_MS = 30 * 60_000;
const MAX_CONVERSATIONS = 256;

/** Who makes a call, as far as the adapter can tell. */
export interface Caller {
  /** The host's own name for the conversation. */
  name?: string;
  credential?: string;
}

export interface ConversationsOptions {
  sink: Sink;
  /** Whether the connection's requests may come from several hosts. */
  shared?: boolean;
  /** What has been said in the conversation of this name since the last time. */
  readNew?(name: string | undefined): ContextLine[];
}

interface Remembered {
  conversation: Conversation;
  activeMs: number;
}

/** Tells apart the conversations that one connection carries. */
export class Conversations {
  readonly #options: ConversationsOptions;
  readonly #remembered = new RecentMap<string, Remembered>(MAX_CONVERSATIONS);
  readonly #salt = String(Math.random());
  #latest: Remembered | undefined;
  #unnamed = 0;

  constructor(options: ConversationsOptions) {
    this.#options = options;
  }

  /** The conversation that makes a call, having heard all that was said before it. */
  of({ name, credential }: Caller): Conversation {
    const key = name === undefined && credential === undefined ? "" : JSON.stringify([name, credential]);
    const nowMs = Date.now();
    let entry = this.#remembered.get(key);
    if (!entry || (name === undefined && nowMs - entry.activeMs > IDLE_GAP_MS)) {
      entry = { conversation: this.#begin({ name, credential }), activeMs: nowMs };
    }
    entry.activeMs = nowMs;
    if (entry !== this.#latest) this.#remembered.set(key, entry);
    this.#latest = entry;
    entry.conversation.listen();
    return entry.conversation;
  }

  /** Resets the idle timer when a call returns, since the time that it took was not idle. */
  noteResult(): void {
    if (this.#latest) this.#latest.activeMs = Date.now();
  }

  /** Listens once more, since the last reply comes after the last call. */
  close(): void {
    const conversations = [...this.#remembered.values()].map(({ conversation }) => conversation).reverse();
    for (const conversation of conversations.length > 0 ? conversations : [this.#begin({})]) conversation.listen();
  }

  #begin({ name, credential }: Caller): Conversation {
    const { sink, shared = false, readNew } = this.#options;
    // Two credentials may use one name, and the logs must not tell the credential.
    const ordinal = name !== undefined && credential === undefined ? 1 : ++this.#unnamed;
    const label = ordinal === 1 && credential === undefined ? name : `${name ?? "conversation"}~${ordinal}`;
    // The draw depends on the name, so a conversation that was forgotten and comes back keeps its group.
    const draw = seededRandom(hashText(this.#salt + (name ?? label ?? "")))();
    const isAnonymous = shared && name === undefined;
    return new Conversation({ label, isAnonymous, draw, sink, readNew: () => readNew?.(name) ?? [] });
  }
}
