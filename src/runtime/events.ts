// All that the runner and its adapters have to tell. The logs, the warnings and plug-ins are sinks of these events.
import type { JsonObject } from "../core/json/json.ts";
import type { Delivery } from "../core/predict/delivery.ts";
import type { Decision, HandBack, Offer, Omission } from "../core/predict/offer.ts";
import type { Call, HostChange, Mode, ToolResult } from "../core/sessions/episode.ts";
import type { Role } from "./policy.ts";

/** The same object for as long as the conversation is remembered, so a sink may keep state for it in a `WeakMap`. */
export interface ConversationRef {
  /** Its key in the logs. A connection's first conversation has none, unless the host named it. */
  readonly label: string | undefined;
  /** Among several hosts, calls that name no conversation may be different people's, so none may see another's. */
  readonly isAnonymous: boolean;
}

/** One of the agent's calls, or a message of the user's as a call of `MESSAGE_SITE`. `id` is its request's id in the session log, as JSON text. */
export interface CallRef {
  id: string;
  call: Call;
  conversation: ConversationRef;
}

export interface Utterance {
  role: "user" | "assistant";
  content: string;
}

export type Sender = "client" | "server" | "proxy";

/** What a log entry says beside its message. */
export interface EntryTags {
  conversation?: string;
  /** Stated when it changes. */
  mode?: Mode;
  /** Beside `mode`, where it was drawn by lot: the chance of `holdout`. */
  holdoutShare?: number;
  /** On a lookup: the id of the agent's call that carries it. */
  for?: string;
  /** On a lookup that a sibling made for this proxy, and on its answer: that server. Each is logged `waitedMs` late. */
  on?: string;
  waitedMs?: number;
  /** On a lookup that this proxy made for a sibling: its server. */
  via?: string;
}

/** Why the runner, rather than the flow, made no lookup after a call. */
export type Obstacle = "no-tool-list" | "not-initialized" | "result-cannot-carry" | "result-too-large";

/** What became of one lookup. In shadow it was only decided, and has no id. */
export interface LookupReport {
  offer: Offer;
  id?: string;
  round: number;
  /** Absent if none came. */
  result?: ToolResult;
  delivered: boolean;
  why?: Omission | "cancelled" | "not-sent" | "declined";
  ms?: number;
}

export interface DecisionEvent {
  type: "decision";
  after: CallRef;
  role: Role;
  decider: string;
  explores: boolean;
  decision: Pick<Decision, "round" | "offers" | "lookups"> & { handBack?: HandBack | Obstacle };
  /** What the ranker had to say. */
  ranking?: JsonObject;
  ms: number;
}

export interface RunEvent {
  type: "run";
  after: CallRef;
  role: Role;
  rounds: number;
  lookups: LookupReport[];
  /** Where the agent's result carries them, if it does. */
  delivery?: Delivery;
  heldMs: number;
}

/** The agent's model, and the provider's own `usage` for the LLM turn that has just ended. */
export interface ModelUsage {
  model?: string;
  usage?: JsonObject;
}

export type RunnerEvent =
  | { type: "warning"; text: string }
  /** A JSON-RPC message on one line. An `incidental` one is no reason to start a log. */
  | { type: "message"; from: Sender; json: Buffer; tags?: EntryTags; incidental?: boolean }
  /** A line that is not JSON. */
  | { type: "raw"; from: Sender; line: Buffer; incidental?: boolean }
  /** Something passed unread. */
  | { type: "gap" }
  | { type: "said"; conversation: ConversationRef; utterance: Utterance }
  /** An LLM turn has ended, or the host has made a change. */
  | { type: "turn" | HostChange; conversation: ConversationRef }
  | ({ type: "usage"; conversation: ConversationRef } & ModelUsage)
  /** What the host's rules now mean for a conversation's lookups. */
  | { type: "rules"; conversation: ConversationRef; heldBack: string[]; maxSize: number }
  /** A new policy has changed how a conversation is treated, after its call was logged. */
  | { type: "mode"; tags: EntryTags }
  /** A call has gone to the server: the agent's, or a lookup. */
  | { type: "sent"; id: string; call: Call }
  /** The server's own result for one of the agent's calls. */
  | { type: "result"; of: CallRef; result: ToolResult; isWrite: boolean }
  | DecisionEvent
  | RunEvent;

export interface Sink {
  /** Never waits, since it runs between a server's answer and the agent. */
  emit(event: RunnerEvent): void;
  /** Resolves within a bounded time, and never rejects. */
  close?(): Promise<void>;
}

export function allSinks(...given: (Sink | undefined)[]): Required<Sink> {
  const sinks = given.filter((sink) => sink !== undefined);
  return {
    emit(event) {
      for (const sink of sinks) sink.emit(event);
    },
    close: async () => void (await Promise.all(sinks.map((sink) => sink.close?.()))),
  };
}

export function warningSink(warn: (text: string) => void): Sink {
  return { emit: (event) => void (event.type === "warning" && warn(event.text)) };
}
