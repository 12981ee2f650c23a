import { jsonWithoutSecrets, spellingsOf, withoutSecrets } from "../../core/redact/known-secrets.ts";
import { personsWords } from "../../hosts/prompts.ts";
import { cancelledId, errorFrame, type Frame, type Origin } from "../../mcp/frame.ts";
import { singleLine } from "../../mcp/lines.ts";
import { INVALID_PARAMS, type Message, type Request, textOf } from "../../mcp/message.ts";
import { PROMPT, promptAnswer, withoutText } from "../../mcp/prompt.ts";
import { Relay, type RelayHooks } from "../../mcp/relay.ts";
import { DISCOVER } from "../../mcp/revision.ts";
import type { Ending, Side } from "../../mcp/side.ts";
import { guarded, warnOnce } from "../../mcp/stderr.ts";
import type { PolicySource } from "../../runtime/active-flow.ts";
import type { ContextLine, Conversation } from "../../runtime/conversation.ts";
import { type Caller, Conversations } from "../../runtime/conversations.ts";
import { allSinks, type EntryTags, type Sender, type Sink, warningSink } from "../../runtime/events.ts";
import type { Lot } from "../../runtime/lot.ts";
import { type SessionHeader, SessionLogWriter, sessionId } from "../../storage/formats/session-log-writer.ts";
import { catchUp, postpone } from "../../util/postpone.ts";
import type { Connection, Prompt } from "./connection.ts";
import type { ContextFiles } from "./context-files.ts";
import { type ConversationNames, namesOnTheWire } from "./conversation-names.ts";
import type { HookListener } from "./hook-listener.ts";
import type { Interceptor } from "./interceptor.ts";
import type { Observer } from "./observer.ts";
import type { Options } from "./options.ts";

const NEEDS_TEXT = `${PROMPT} needs the user's message in params.text, as a string of at most 4 MiB.`;

/** What all the sessions of one process share. The optional parts are loaded only when a flag needs them. */
export interface ProxySettings {
  options: Options;
  /** For the log's header, without credentials. */
  serverCommand: string[];
  /** The credentials that the server is given, and may quote. */
  secrets(): string[];
  /** The session that started this process, where the host says so. */
  hostSession?: string;
  /** The same for the sessions, of any server, that may share a conversation. */
  hostProcess: string;
  /** Under `--listen`: whom the session belongs to. */
  credential?: string;
  joins?: SessionHeader["joins"];
  /** Whether the System-One model may be asked, with our key. */
  asksModel: boolean;
  policy?: PolicySource;
  /** The sinks beside the session log. */
  openSinks?(session: string): (Sink | undefined)[];
  observe?(header: SessionHeader): Observer;
  openContext?(startedUnixMs: number, hostSession: string | undefined): ContextFiles;
  openInterceptor?(connection: Connection, server: Side): Interceptor;
  openHookListener?(connection: Connection): HookListener;
}

const isToolCall = (message: Message): message is Request =>
  message.kind === "request" && message.method === "tools/call";

const isToolListing = (message: Message): message is Request =>
  message.kind === "request" && message.method === "tools/list";

const mayQuoteSecrets = (message: Message) =>
  message.kind === "response" ? !message.result || message.result.isError : message.method === "notifications/message";

/** A lookup for a sibling is logged later, since that sibling is holding the agent's result for it. */
function recording(record: () => void, isForSibling = false): void {
  if (isForSibling) postpone(() => recording(record));
  else guarded("recording a message", record);
}

/** One host connection with its server, its conversations and its log. It starts relaying at once. */
export class ProxySession implements Connection {
  readonly id: string;
  readonly startedUnixMs = Date.now();
  readonly hostProcess: string;
  readonly credential: string | undefined;
  readonly relay: Relay;
  readonly sink: Required<Sink>;
  readonly observer: Observer | undefined;
  readonly shared: boolean;
  /** The server's ending, once both sides are closed and the logs are written. Never rejects. */
  readonly done: Promise<Ending>;
  readonly #records: boolean;
  readonly #secrets: () => string[];
  readonly #policy: PolicySource | undefined;
  readonly #context: ContextFiles | undefined;
  readonly #conversations: Conversations;
  readonly #hookListener: HookListener | undefined;
  readonly #interceptor: Interceptor | undefined;
  readonly #names = new WeakMap<Conversation, ConversationNames>();
  readonly #byRequest = new WeakMap<Request, Conversation>();

  /** `ordinal` tells apart the sessions of one process. */
  constructor(host: Side, server: Side, settings: ProxySettings, ordinal?: number) {
    const { options, hostSession } = settings;
    const { startedUnixMs } = this;
    this.hostProcess = settings.hostProcess;
    this.credential = settings.credential;
    this.id = sessionId(startedUnixMs, ordinal);
    this.shared = host.shared === true;
    this.#policy = settings.policy;
    this.#secrets = () => [...settings.secrets(), ...(host.secrets ?? [])];
    const header = {
      session: this.id,
      started_unix_ms: startedUnixMs,
      server_command: settings.serverCommand,
      domain: options.domain ?? null,
      agent_model: options.agentModel ?? null,
      host_session: hostSession,
      host_process: settings.hostProcess,
      server_name: options.serverName,
      joins: settings.joins,
    };
    const log = options.record === undefined ? undefined : new SessionLogWriter(options.record, header, warnOnce);
    this.#records = log !== undefined || options.exportSessions === true;
    this.observer = settings.observe?.(header);
    this.sink = allSinks(log, this.observer, warningSink(warnOnce), ...(settings.openSinks?.(this.id) ?? []));
    this.#context = settings.openContext?.(startedUnixMs, hostSession);
    const isSingle = this.#context?.isFixed;
    this.#conversations = new Conversations({ sink: this.sink, shared: this.shared, isSingle });
    const interceptor = settings.openInterceptor?.(this, server);
    this.#interceptor = interceptor;
    this.#hookListener = settings.openHookListener?.(this);
    this.relay = new Relay(host, interceptor?.server ?? server, this.#hooks(interceptor));
    this.done = this.relay.done.then(async (ending) => {
      this.#hookListener?.close();
      interceptor?.close();
      if (ending.advice) warnOnce(`${ending.reason}. ${ending.advice}`);
      guarded("reading the conversation", () => this.#conversations.close(this.#readerFor({ names: [] })));
      catchUp();
      await this.sink.close();
      return ending;
    });
    this.relay.start();
  }

  get lot(): Lot {
    return this.#conversations.lot;
  }

  conversationOf(frame: Frame, call: Request): Conversation {
    const known = this.#byRequest.get(call);
    if (known) return known;
    const names = namesOnTheWire(frame, call);
    const conversation = this.#join(
      frame,
      call,
      names,
      this.#context?.hookedName(call, names.length === 0 && !this.shared),
    );
    conversation.called();
    return conversation;
  }

  prompted({ frame, request, hook, answer: send }: Prompt): void {
    const given = textOf(request.params.text);
    if (given === undefined) return void send(errorFrame(request.id, NEEDS_TEXT, INVALID_PARAMS, { own: true }));
    const text = personsWords(given);
    if (!text) return void send(promptAnswer(request));
    const answer = (answer: Frame) => {
      send(answer);
      recording(() => this.#record("proxy", answer));
      this.observer?.sentToHost(answer);
    };
    const isTaken = guarded("hearing a message", () => {
      const conversation = this.#join(frame, request, namesOnTheWire(frame, request), hook?.conversation);
      conversation.hearPrompt(text);
      this.#observe(frame, request, conversation);
      this.#record("client", withoutText(frame, request), this.#tagsOf(conversation));
      this.#interceptor?.prompted({ frame, request, hook, answer }, text);
      return this.#interceptor !== undefined;
    });
    if (!isTaken) answer(promptAnswer(request));
  }

  #join(frame: Frame, call: Request, names: Caller["names"], hooked: string | undefined): Conversation {
    const conversation = this.conversationNamed({ names, hooked }, frame.context);
    this.#byRequest.set(call, conversation);
    this.#hookListener?.used(frame, call, this.namesOf(conversation).names[0]?.[1]);
    return conversation;
  }

  conversationNamed({ names: given, hooked }: ConversationNames, origin: Origin): Conversation {
    this.#policy?.refresh?.();
    // What siblings have said came before whatever the host says now.
    catchUp();
    const names = [...given];
    // A hook that repeats a name on the wire adds nothing, so a call that it missed stays in the same conversation.
    if (hooked !== undefined && !names.some(([, value]) => value === hooked)) names.unshift(["hook", hooked]);
    // The prompt hook knows one name, and must come to the conversation whose calls give only that, under whatever keys.
    const sole = this.#hookListener && names.every(([, value]) => value === names[0]?.[1]) ? names[0]?.[1] : undefined;
    if (sole !== undefined) names.splice(0, names.length, ["hook", sole]);
    const caller = { names, credential: origin.credential, headers: origin.callerHeaders };
    const conversation = this.#conversations.of(caller, this.#readerFor(caller, hooked));
    this.#names.set(conversation, { names, hooked: hooked ?? this.namesOf(conversation).hooked });
    return conversation;
  }

  namesOf(conversation: Conversation): ConversationNames {
    return this.#names.get(conversation) ?? { names: [] };
  }

  agentOf(conversation: Conversation): string | undefined {
    const { hooked } = this.namesOf(conversation);
    return hooked && this.#context?.agentOf(hooked);
  }

  sendOwn(direction: "toHost" | "toServer", frame: Frame, tags?: EntryTags): void {
    this.relay[direction](frame);
    recording(() => this.#record("proxy", frame, tags), tags?.via !== undefined);
  }

  #record(from: Sender, frame: Frame, tags?: EntryTags, incidental = from !== "client"): void {
    // What was postponed came first, and may have entries of its own.
    catchUp();
    if (!this.#records) return;
    const line = from === "client" ? singleLine(frame.bytes) : this.#withoutSecrets(frame);
    if (frame.isJson) this.sink.emit({ type: "message", from, json: line, tags, incidental });
    else if (line.length > 0) this.sink.emit({ type: "raw", from, line, incidental });
  }

  /** Only failures and log messages are searched: a setting that is taken for a secret must not garble results. */
  #withoutSecrets(frame: Frame): Buffer {
    const line = singleLine(frame.bytes);
    if (frame.isJson && !frame.messages.some(mayQuoteSecrets)) return line;
    const hide = frame.isJson ? jsonWithoutSecrets : withoutSecrets;
    const spellings = spellingsOf(this.#secrets());
    return spellings.length > 0 ? Buffer.from(hide(line.toString(), spellings)) : line;
  }

  #observe(frame: Frame, request: Request, conversation?: Conversation): void {
    const { current = {} } = this.#policy ?? {};
    const about = conversation && { label: conversation.label, mode: conversation.modeUnder(current) };
    this.observer?.requested(frame, request, about);
  }

  #observeHost(frame: Frame): void {
    for (const message of frame.messages) {
      const cancelled = cancelledId(frame, message);
      if (cancelled !== undefined) this.observer?.ended(cancelled, "cancelled");
      if (message.kind !== "request") continue;
      this.#observe(frame, message, isToolCall(message) ? this.conversationOf(frame, message) : undefined);
    }
  }

  #readerFor(caller: Caller, hooked?: string): () => ContextLine[] {
    return () => this.#context?.readNew(caller, hooked) ?? [];
  }

  #hooks(interceptor: Interceptor | undefined): RelayHooks {
    const { observer } = this;
    return {
      alters: () => interceptor?.alters === true,
      fromHost: (frame) => {
        recording(() => this.#recordHost(frame));
        if (observer) guarded("tracing a request", () => this.#observeHost(frame));
        if (interceptor) guarded("following a call", () => interceptor.fromHost(frame));
        const listing = this.#hookListener && frame.messages.find(isToolListing);
        if (listing) guarded("listening for hooks", () => this.#hookListener?.used(frame, listing));
      },
      fromServer: (frame, isSent) => {
        recording(() => this.#recordServer(frame), interceptor?.answersSibling(frame));
        if (observer) guarded("tracing a request", () => observer.fromServer(frame));
        return (interceptor && guarded("adding lookups", () => interceptor.fromServer(frame, isSent))) === true;
      },
      prompted: (frame, request) => this.prompted({ frame, request, answer: (answer) => this.relay.toHost(answer) }),
      sent: observer && ((frame) => guarded("tracing a request", () => observer.sentToHost(frame))),
      answered: (frame) => this.#record("proxy", frame),
      unread: (from, id) => {
        warnOnce("a message is over the limit of 64 MiB, so it passes unread and the log has a gap there");
        this.sink.emit({ type: "gap" });
        if (from === "server" && id !== undefined) observer?.ended(id, "answered-unread");
        guarded("following a call", () => interceptor?.unread(from, id));
      },
      isOwn: (message) => interceptor?.isOwn(message) === true,
      release: () => guarded("adding lookups", () => interceptor?.release()),
    };
  }

  #recordHost(frame: Frame): void {
    if (!this.#records) return;
    const [first] = frame.messages;
    const call = frame.messages.find(isToolCall);
    const tags = call && this.#tagsOf(this.conversationOf(frame, call));
    // Some hosts start a second process only to ask which revisions the server speaks.
    this.#record("client", frame, tags, first?.kind === "request" && first.method === DISCOVER);
  }

  #tagsOf(conversation: Conversation): EntryTags {
    return conversation.tagsNow(this.#policy ?? { current: {} });
  }

  #recordServer(frame: Frame): void {
    const [first] = frame.messages;
    if (first?.kind === "response" && "content" in (first.result ?? {})) this.#conversations.noteResult();
    this.#record(frame.context.own ? "proxy" : "server", frame);
  }
}
