// What the hook program leaves in the context folder for the proxy. The hook runs before every tool call, so this
// file imports nothing heavy.
import { join } from "node:path";
import { HOST_ARGUMENT } from "../../core/sessions/host-argument.ts";

/** A hook's note that a conversation is about to make a call. It holds none of the call's arguments. */
export interface Claim {
  stretto_call: number;
  conversation: string;
  /** The tool's name as the host spells it, which may have the server's name in front. */
  tool: string;
  unix_ms: number;
  /** The process that ran the hook's command, which in a terminal host also runs the proxy. */
  host_pid: number;
  /** The kind of subagent that makes it, which may have rules of its own. */
  agent?: string;
}

/** A permission prompt can stand between a claim and its call for a long time. */
export const CLAIM_LIFETIME_MS = 60 * 60_000;

const MAX_PLAIN_ID_CHARS = 80;

/** Names a host's session, or a subagent in it, in a way that is safe as a file name. */
export function conversationKey(session: string, agent?: string): string {
  const plain = (id: string) => (/^\w[\w-]*$/.test(id) && id.length <= MAX_PLAIN_ID_CHARS ? id : digest(id));
  return agent ? `${plain(session)}.${plain(agent)}` : plain(session);
}

export const conversationFile = (folder: string, key: string): string => join(folder, `${key}.jsonl`);

export const claimsFolder = (folder: string): string => join(folder, "calls");

/** A claim's file is named by both parts, so that a call finds it by whichever the host shows both sides. */
export const claimName = {
  start(args: object): string {
    const own = Object.fromEntries(Object.entries(args).filter(([name]) => name !== HOST_ARGUMENT));
    return `${digest(JSON.stringify(own, withSortedKeys))}-`;
  },
  end: (callId: string): string => `-${digest(callId)}.json`,
  whole: (args: object, callId: string): string => claimName.start(args) + claimName.end(callId).slice(1),
};

function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function digest(text: string): string {
  // Loaded only here, since that takes longer than the rest of the hook's work on a prompt.
  return process.getBuiltinModule("node:crypto").createHash("sha256").update(text).digest("hex").slice(0, 32);
}
