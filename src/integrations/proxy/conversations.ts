import type { Mode } from "../../core/sessions/episode.ts";
import type { Frame } from "../../mcp/frame.ts";
import { fieldsOf, type Request, textOf } from "../../mcp/message.ts";
import type { ContextLine } from "../../storage/formats/context-file.ts";
import type { SessionLogWriter } from "../../storage/formats/session-log-writer.ts";
import { hashText, seededRandom } from "../../util/random.ts";
import { RecentMap } from "../../util/recent-map.ts";
import { Conversation } from "./conversation.ts";
import type { Options } from "./options.ts";

/** Where the host names no conversation, a call after this much quiet begins a new one. */
export const IDLE_GAP_MS = 30 * 60_000;
const MAX_CONVERSATIONS = 256;
/** Where in `_meta` Codex and VS Code name a call's conversation. */
const NAME_PATHS = [["threadId"], ["vscode.conversationId"], ["sessionId"], ["x-codex-turn-metadata", "session_id"]];

/** Where a connection learns what was said. */
export interface ContextSource {
  /**
   * The conversation in which a hook saw this call being made. Each call can be asked about once.
   * With `mayFollowOn`, a call that no hook saw may be taken to go on from the last one that a hook did see.
   */
  hookedName?(call: Request, mayFollowOn: boolean): string | undefined;
  readNew(conversation: string | undefined): ContextLine[];
}

interface Entry {
  conversation: Conversation;
  activeMs: number;
}

/** Tells apart the conversations that one connection carries, and feeds each what was said in it. */
export class Conversations {
  readonly #options: Options;
  readonly #shared: boolean;
  readonly #context: ContextSource | undefined;
  readonly #log: SessionLogWriter | undefined;
  readonly #entries = new RecentMap<string, Entry>(MAX_CONVERSATIONS);
  readonly #byRequest = new WeakMap<Request, Conversation>();
  readonly #salt = String(Math.random());
  #latest: Entry | undefined;
  #unnamed = 0;

  /** `shared` says that the connection's requests may come from several hosts. */
  constructor(options: Options, shared: boolean, context?: ContextSource, log?: SessionLogWriter) {
    this.#options = options;
    this.#shared = shared;
    this.#context = context;
    this.#log = log;
  }

  /** The conversation that makes a call, having heard all that was said before it. */
  of(frame: Frame, call: Request): Conversation {
    const known = this.#byRequest.get(call);
    if (known) return known;
    const given = nameOnTheWire(frame, call);
    const name = this.#context?.hookedName?.(call, given === undefined && !this.#shared) ?? given;
    const { credential } = frame.context;
    const key = name === undefined && credential === undefined ? "" : JSON.stringify([name, credential]);
    const nowMs = Date.now();
    let entry = this.#entries.get(key);
    if (!entry || (name === undefined && nowMs - entry.activeMs > IDLE_GAP_MS)) {
      entry = { conversation: this.#begin(name, credential), activeMs: nowMs };
    }
    entry.activeMs = nowMs;
    if (entry !== this.#latest) this.#entries.set(key, entry);
    this.#latest = entry;
    this.#byRequest.set(call, entry.conversation);
    this.listen(entry.conversation);
    return entry.conversation;
  }

  /** A slow call is not a quiet spell. */
  noteResult(): void {
    if (this.#latest) this.#latest.activeMs = Date.now();
  }

  /** Reads what has been said since the last time. */
  listen(conversation: Conversation): void {
    if (!this.#context) return;
    const tags = { conversation: conversation.label };
    for (const line of this.#context.readNew(conversation.name)) {
      if (line.role === undefined) this.#log?.turn(tags);
      else {
        this.#log?.message("context", Buffer.from(JSON.stringify({ role: line.role, content: line.content })), tags);
        conversation.hear(line);
      }
    }
  }

  /** The last reply comes after the last call. */
  close(): void {
    const conversations = [...this.#entries.values()].map(({ conversation }) => conversation).reverse();
    for (const conversation of conversations.length > 0 ? conversations : [this.#begin(undefined, undefined)]) {
      this.listen(conversation);
    }
  }

  #begin(name: string | undefined, credential: string | undefined): Conversation {
    // Two credentials may use one name, and the logs must not tell the credential.
    const nameSuffices = name !== undefined && credential === undefined;
    const ordinal = nameSuffices ? 1 : ++this.#unnamed;
    const label = ordinal === 1 && credential === undefined ? name : `${name ?? "conversation"}~${ordinal}`;
    const isCrowd = this.#shared && name === undefined;
    return new Conversation({ label, name, mode: this.#modeOf(name ?? label ?? ""), isCrowd });
  }

  /** The draw depends on the name, so a conversation that was forgotten and comes back keeps its group. */
  #modeOf(name: string): Mode {
    const { flow, flowShadow, flowHoldout = 0 } = this.#options;
    if (flow === undefined) return "record";
    if (flowShadow) return "shadow";
    return seededRandom(hashText(this.#salt + name))() < flowHoldout ? "holdout" : "serve";
  }
}

function nameOnTheWire(frame: Frame, call: Request): string | undefined {
  if (call.params._meta === undefined) return undefined;
  const nameAt = (path: string[]) => {
    const value = path.reduce<unknown>((at, key) => fieldsOf(at)[key], call.params._meta);
    // Two large numbers can round to one, so the digits are taken as written.
    return typeof value === "number" ? frame.textAt(call, ["params", "_meta", ...path]) : textOf(value);
  };
  return NAME_PATHS.map(nameAt).find(Boolean);
}
