import type { RequestId } from "../../mcp/message.ts";
import type { PolicySource } from "../../runtime/active-flow.ts";
import type { Conversation } from "../../runtime/conversation.ts";
import type { WriteNotice } from "../siblings/write-notices.ts";
import type { Connection } from "./connection.ts";

/** Returns what to call at the write's end. */
export type PostWrite = (write: Omit<WriteNotice, "server">) => () => void;

/** Tells other servers' proxies of a session's writes, for as long as the host waits for each. */
export class WriteTeller {
  readonly #connection: Connection;
  readonly #policy: PolicySource;
  readonly #post: PostWrite;
  readonly #open = new Map<RequestId, () => void>();

  constructor(connection: Connection, policy: PolicySource, post: PostWrite) {
    this.#connection = connection;
    this.#policy = policy;
    this.#post = post;
  }

  began(id: RequestId, conversation: Conversation): void {
    const { serve, shadow } = this.#policy.current;
    const told = [...(serve?.flow.servers ?? []), ...(shadow?.flow.servers ?? [])];
    const name = this.#connection.namesOf(conversation).names[0]?.[1] ?? "";
    this.#open.set(id, this.#post({ hostProcess: this.#connection.hostProcess, name, told }));
  }

  ended(id: RequestId): void {
    this.#open.get(id)?.();
    this.#open.delete(id);
  }

  close(): void {
    for (const id of this.#open.keys()) this.ended(id);
  }
}
