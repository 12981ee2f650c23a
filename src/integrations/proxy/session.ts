import type { Settings } from "../../apps/proxy/settings.ts";
import type { Delivered } from "../../core/predict/offer.ts";
import type { Frame } from "../../mcp/frame.ts";
import { singleLine } from "../../mcp/lines.ts";
import type { Message, Request, RequestId } from "../../mcp/message.ts";
import { DISCOVER } from "../../mcp/revision.ts";
import type { Ending, Side } from "../../mcp/side.ts";
import { type EntryTags, type Sender, SessionLogWriter, sessionId } from "../../storage/formats/session-log-writer.ts";
import type { Assistant } from "./assist/assistant.ts";
import type { Conversation } from "./conversation.ts";
import { Conversations } from "./conversations.ts";
import { Relay, type RelayHooks } from "./relay.ts";
import { guarded, warnOnce } from "./stderr.ts";

export const isToolCall = (message: Message): message is Request & { method: "tools/call" } =>
  message.kind === "request" && message.method === "tools/call";

/** Starts relaying. `ordinal` tells apart the sessions of one process. */
export function startSession(host: Side, server: Side, settings: Settings, ordinal?: number): ProxySession {
  const session = new ProxySession(host, server, settings, ordinal);
  session.relay.start();
  return session;
}

/** One host connection with its server, its conversations and its log. */
export class ProxySession {
  readonly id: string;
  readonly relay: Relay;
  readonly conversations: Conversations;
  /** Whether its requests may come from several hosts. */
  readonly shared: boolean;
  /** The server's ending, once both sides are closed and the logs are written. Never rejects. */
  readonly done: Promise<Ending>;
  /** Told of the lookups that have just gone to the host with the answer to a request. */
  onDelivery: ((request: RequestId, lookups: Delivered[]) => void) | undefined;
  readonly #log: SessionLogWriter | undefined;
  readonly #holdoutShare: number | undefined;
  readonly #modeIsLogged = new WeakSet<Conversation>();

  constructor(host: Side, server: Side, settings: Settings, ordinal?: number) {
    const { options, hostSession } = settings;
    const startedUnixMs = Date.now();
    this.id = sessionId(startedUnixMs, ordinal);
    this.shared = host.shared === true;
    this.#holdoutShare = options.flowHoldout;
    const header = {
      session: this.id,
      started_unix_ms: startedUnixMs,
      server_command: settings.serverCommand,
      domain: options.domain ?? null,
      agent_model: options.agentModel ?? null,
      host_session: hostSession,
      server_name: options.serverName,
    };
    this.#log = options.record === undefined ? undefined : new SessionLogWriter(options.record, header, warnOnce);
    const context = settings.openContext?.(startedUnixMs, hostSession);
    this.conversations = new Conversations(options, this.shared, context, this.#log);
    const assistant = settings.openAssistant?.(this, server);
    this.relay = new Relay(host, assistant?.server ?? server, this.#hooks(assistant));
    this.done = this.relay.done.then(async (ending) => {
      if (ending.advice) warnOnce(`${ending.reason}. ${ending.advice}`);
      guarded("reading the conversation", () => this.conversations.close());
      await Promise.all([assistant?.close(), this.#log?.close()]);
      return ending;
    });
  }

  /** Ends the session without waiting for answers. */
  stop(): void {
    this.relay.stop();
  }

  record(from: Sender, frame: Frame, tags?: EntryTags): void {
    if (!this.#log) return;
    const line = singleLine(frame.bytes);
    if (frame.isJson) this.#log.message(from, line, tags);
    else if (line.length > 0) this.#log.raw(from, line);
  }

  #hooks(assistant: Assistant | undefined): RelayHooks {
    return {
      alters: assistant?.alters === true,
      fromHost: (frame) => {
        guarded("recording a message", () => this.#recordHost(frame));
        if (assistant) guarded("following a call", () => assistant.fromHost(frame));
      },
      fromServer: (frame) => {
        guarded("recording a message", () => this.#recordServer(frame));
        return (assistant && guarded("adding lookups", () => assistant.fromServer(frame))) === true;
      },
      answered: (frame) => this.record("proxy", frame),
      unread: (from, id) => {
        warnOnce("a message is over the limit of 64 MiB, so it passes unread and the log has a gap there");
        this.#log?.begin();
        this.#log?.gap();
        guarded("following a call", () => assistant?.unread(from, id));
      },
      isOwn: (message) => assistant?.isOwn(message) === true,
      release: () => guarded("adding lookups", () => assistant?.release()),
    };
  }

  #recordHost(frame: Frame): void {
    if (!this.#log) return;
    const [first] = frame.messages;
    // Some hosts start a second process only to ask which revisions the server speaks.
    if (first?.kind !== "request" || first.method !== DISCOVER) this.#log.begin();
    const call = frame.messages.find(isToolCall);
    this.record("client", frame, call && this.#tagsOf(this.conversations.of(frame, call)));
  }

  #recordServer(frame: Frame): void {
    const [first] = frame.messages;
    if (first?.kind === "response" && "content" in (first.result ?? {})) this.conversations.noteResult();
    this.record(frame.context.own ? "proxy" : "server", frame);
  }

  #tagsOf(conversation: Conversation): EntryTags {
    const { label, mode } = conversation;
    if (mode === "record" || this.#modeIsLogged.has(conversation)) return { conversation: label };
    this.#modeIsLogged.add(conversation);
    return { conversation: label, mode, holdoutShare: mode === "shadow" ? undefined : this.#holdoutShare };
  }
}
