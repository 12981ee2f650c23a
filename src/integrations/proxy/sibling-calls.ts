// Joins a session to its siblings. Loaded only under a flow across servers, or a holdout.
import { qualified, serverOf } from "../../core/flows/servers.ts";
import { type JsonObject, stringifyJson } from "../../core/json/json.ts";
import type { Host } from "../../hosts/host.ts";
import { findHost } from "../../hosts/known.ts";
import { TRACE_KEYS } from "../../mcp/frame.ts";
import { CLIENT_CAPABILITIES_KEY } from "../../mcp/revision.ts";
import type { PolicySource } from "../../runtime/active-flow.ts";
import type { OpenCall } from "../../runtime/adapter.ts";
import type { Conversation } from "../../runtime/conversation.ts";
import { isUniqueName } from "../../runtime/lot.ts";
import type { Runner } from "../../runtime/runner.ts";
import type { Siblings } from "../../runtime/siblings.ts";
import { RecentMap } from "../../util/recent-map.ts";
import { Member } from "../siblings/member.ts";
import { type ToldCaller, unpackArgs } from "../siblings/messages.ts";
import type { Neighbourhood, Resident } from "../siblings/neighbourhood.ts";
import type { WriteNotice, WriteNotices } from "../siblings/write-notices.ts";
import type { Connection } from "./connection.ts";
import { NAME_PATHS } from "./conversation-names.ts";
import { isStatelessKey, type Trigger, withKeys } from "./trigger.ts";

const MAX_CONVERSATIONS = 256;
const NAME_KEYS = NAME_PATHS.map(([first]) => first);

export interface SiblingParts {
  server: string;
  /** The same for the proxies of one host process and project. A listener's sessions have none. */
  host: string | undefined;
  notices: WriteNotices;
  join(resident: Resident): Neighbourhood;
}

/** Whose call it is. `via` is set on one that the host made of a sibling, and is that one's server. */
export interface CallSource {
  conversation: Conversation;
  host: Host | undefined;
  agent?: string;
  via?: string;
}

/** What the interceptor lends. */
export interface SiblingHooks {
  policy: PolicySource;
  runner: Runner;
  openFor(trigger: Trigger, source: CallSource): Omit<OpenCall, "call">;
}

export class SiblingCalls {
  readonly #connection: Connection;
  readonly #parts: SiblingParts;
  readonly #hooks: SiblingHooks;
  readonly #member: Member;
  /** The host's latest request to this server. A lookup for a sibling is sent the same way. */
  #latest: Omit<Trigger, "id"> = { origin: {}, meta: {} };
  /** By conversation: the `_meta` of its latest call here, by which the server may scope its state. */
  readonly #metas = new WeakMap<Conversation, JsonObject>();
  /** By name: the conversations that may hold lookups across servers. */
  readonly #followed = new RecentMap<string, Conversation>(MAX_CONVERSATIONS);
  readonly #stopWatching: () => void;
  #count = 0;

  constructor(connection: Connection, hooks: SiblingHooks, parts: SiblingParts) {
    this.#connection = connection;
    this.#parts = parts;
    this.#hooks = hooks;
    const { server, host, notices, join } = parts;
    const { sink, lot, shared: isShared, startedUnixMs: startedMs } = connection;
    this.#member = new Member(
      { server, host, isShared, startedMs },
      {
        sink,
        lot,
        spans: (other) => this.#spans(other),
        sourcesOf: ({ binding }) => hooks.policy.current.serve?.sourcesOf(binding) ?? [],
        calledElsewhere: (caller, via, call, isWrite) =>
          hooks.runner.calledElsewhere(this.#open(caller, via), call, isWrite),
      },
      join,
    );
    this.#stopWatching = notices.watch((notice) => this.#wroteOutside(notice));
  }

  close(): void {
    this.#stopWatching();
    this.#member.leave();
  }

  /** The host has listed tools, or has called one in this conversation. */
  used(trigger: Trigger, conversation?: Conversation): void {
    this.#latest = trigger;
    if (conversation) this.#metas.set(conversation, trigger.meta);
  }

  /** Undefined unless a flow in use spans servers. */
  of(trigger: Trigger, { conversation, host, agent }: CallSource): Siblings | undefined {
    if (!this.#spans(this.#parts.server) || conversation.isAnonymous) return undefined;
    this.#follow(conversation);
    // The rest of `_meta` may be meant for this server alone.
    const meta = stringifyJson(withKeys(trigger.meta, (key) => NAME_KEYS.includes(key)));
    const caller = { ...this.#connection.namesOf(conversation), agent, host: host?.id, meta };
    return this.#member.siblings(conversation, caller);
  }

  /** A tool of this server's, under a name that cannot pass for a sibling's. */
  ownName(tool: string): string {
    return serverOf(tool) === undefined ? tool : qualified(this.#parts.server, tool);
  }

  #spans(server: string): boolean {
    const { serve, shadow } = this.#hooks.policy.current;
    return serve?.flow.servers?.includes(server) === true || shadow?.flow.servers?.includes(server) === true;
  }

  #follow(conversation: Conversation): void {
    this.#followed.set(this.#connection.namesOf(conversation).names[0]?.[1] ?? "", conversation);
  }

  /** It never begins a conversation here, since that may be another window's. */
  #wroteOutside({ server, hostProcess, name, told }: WriteNotice): () => void {
    const signs = [isUniqueName(name), hostProcess === this.#connection.hostProcess];
    // A listener's hosts are many, and any of them may give any name.
    const isOurs = this.#parts.host === undefined ? signs.every(Boolean) : signs.some(Boolean);
    const conversation = isOurs && !told.includes(this.#parts.server) ? this.#followed.get(name) : undefined;
    const call = { tool: qualified(server, ""), args: {} };
    return (conversation && this.#hooks.runner.wroteOutside(conversation, call)) ?? (() => {});
  }

  /** Stands for the call that the host would have sent this server in that conversation. */
  #open({ names, hooked, agent, host, meta: naming }: ToldCaller, via: string): Omit<OpenCall, "call"> {
    const origin = { ...this.#latest.origin, traceHeaders: undefined };
    const conversation = this.#connection.conversationNamed({ names, hooked }, origin);
    this.#follow(conversation);
    const meta = {
      ...withKeys(this.#metas.get(conversation) ?? {}, (key) => !TRACE_KEYS.includes(key)),
      ...withKeys(this.#latest.meta, (key) => isStatelessKey(key) || key === CLIENT_CAPABILITIES_KEY),
      ...unpackArgs(naming),
    };
    const trigger = { id: `"stretto-for-${++this.#count}"`, origin, meta };
    return this.#hooks.openFor(trigger, { conversation, host: findHost(host), agent, via });
  }
}
