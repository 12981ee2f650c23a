// The proxy's side of the lookups on a message. `ask.ts` in the hooks' folder is the other.
import { type Json, stringifyJson } from "../../core/json/json.ts";
import { objectsAt, stringAt } from "../../core/json/members.ts";
import { findHost } from "../../hosts/known.ts";
import { Frame } from "../../mcp/frame.ts";
import { type Request, textOf } from "../../mcp/message.ts";
import { PROMPT } from "../../mcp/prompt.ts";
import { PROTOCOL_VERSION_KEY } from "../../mcp/revision.ts";
import { warnOnce } from "../../mcp/stderr.ts";
import type { Channel, Line } from "../../proxy-sockets/channel.ts";
import type { ProxySocket } from "../../proxy-sockets/sockets.ts";
import type { PolicySource } from "../../runtime/active-flow.ts";
import { causeOf } from "../../util/errors.ts";
import { RecentMap } from "../../util/recent-map.ts";
import { exactParam } from "./answers.ts";
import type { Connection } from "./connection.ts";
import { isStatelessKey, withKeys } from "./trigger.ts";

const MAX_CONVERSATIONS = 256;
const CONVERSATION_KEY = /^\w[\w-]{0,199}$/;

export interface HookListenerParts {
  socket: ProxySocket;
  server: string;
  policy: PolicySource;
}

/** Takes the user's messages from the host's prompt hook, once a flow has a use for them. */
export class HookListener {
  readonly #connection: Connection;
  readonly #parts: HookListenerParts;
  readonly #served = new RecentMap<string, true>(MAX_CONVERSATIONS);
  /** The keys that a stateless server needs on each request, as the host first sent them. Set once it is connected. */
  #meta: Record<string, Json> | undefined;
  #stop: (() => void) | undefined;
  #prompts = 0;

  constructor(connection: Connection, parts: HookListenerParts) {
    this.#connection = connection;
    this.#parts = parts;
  }

  /** The host lists or calls tools, so the server has started. */
  used(frame: Frame, request: Request, conversation?: string): void {
    if (conversation !== undefined) this.#served.set(conversation, true);
    this.#meta ??= withKeys(exactParam(frame, request, "_meta"), isStatelessKey);
    this.#listenIfWanted();
    void this.#parts.policy.loading?.then(() => this.#listenIfWanted());
  }

  close(): void {
    this.#stop?.();
    this.#stop = () => {};
  }

  get #isWanted(): boolean {
    const { serve, shadow } = this.#parts.policy.current;
    return serve?.onPrompt === true || shadow?.onPrompt === true;
  }

  #listenIfWanted(): void {
    if (this.#stop || !this.#isWanted) return;
    const failed = (error: unknown) => warnOnce(`the prompt hook cannot ask for lookups: ${causeOf(error)}.`);
    const answer = (channel: Channel, greeting: Line) => void this.#answer(channel, greeting).catch(failed);
    this.#stop = this.#parts.socket.listen("prompt", answer, failed);
  }

  async #answer(channel: Channel, greeting: Line): Promise<void> {
    const { server, policy } = this.#parts;
    const [host, conversation = ""] = [findHost(textOf(greeting.host)), textOf(greeting.conversation)];
    policy.refresh?.();
    await policy.loading;
    if (!host || !CONVERSATION_KEY.test(conversation) || !this.#isWanted) {
      return channel.close();
    }
    const standing = { server, knows: this.#served.has(conversation), is_used: this.#served.size > 0 };
    const { text, size, wait_ms: waitMs } = (await channel.ask(standing)) ?? {};
    if (typeof text !== "string" || typeof size !== "number" || typeof waitMs !== "number") return channel.close();
    const params = { text, ...(this.#meta?.[PROTOCOL_VERSION_KEY] !== undefined && { _meta: this.#meta }) };
    const id = `stretto-hook-${++this.#prompts}`;
    const frame = new Frame(stringifyJson({ jsonrpc: "2.0", id, method: PROMPT, params }));
    const answer = ({ bytes }: Frame) =>
      channel.send({ block: stringAt(objectsAt(JSON.parse(bytes.toString()), "result", "content")[0], "text") });
    for (const request of frame.messages.filter((message) => message.kind === "request")) {
      this.#connection.prompted({ frame, request, hook: { conversation, host, size, waitMs }, answer });
    }
  }
}
