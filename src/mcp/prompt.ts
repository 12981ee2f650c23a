// The one request that the proxy answers itself. The server never sees it.
import { Frame } from "./frame.ts";
import { BACKSLASH, COLON, OPEN_ARRAY, OPEN_OBJECT, skipSpace } from "./json-bytes.ts";
import type { Message, Request } from "./message.ts";
import { statelessRevision } from "./revision.ts";

export const PROMPT = "stretto/prompt";

const HEAD_BYTES = 160;

export const isPrompt = (message: Message): boolean => message.kind !== "response" && message.method === PROMPT;

/**
 * False when the first bytes of a line show that it is something else, so that it can pass as it arrives. Every line
 * waits for this, so it makes no string. Before any escape or nested value, a key can only be the message's own.
 */
export function mayBePrompt(start: Buffer): boolean {
  for (let at = 1; at < Math.min(start.length, HEAD_BYTES); at++) {
    const byte = start[at];
    if (byte === BACKSLASH || byte === OPEN_OBJECT || byte === OPEN_ARRAY) return true;
    if (byte !== COLON) continue;
    if (follows(start, at, '"result"') || follows(start, at, '"error"')) return false;
    if (!follows(start, at, '"method"')) continue;
    const first = start[skipSpace(start, at + 1) + 1];
    return first === undefined || first === BACKSLASH || first === PROMPT.charCodeAt(0);
  }
  return true;
}

function follows(bytes: Buffer, at: number, text: string): boolean {
  for (let i = 0; i < text.length; i++) if (bytes[at - text.length + i] !== text.charCodeAt(i)) return false;
  return true;
}

export function promptAnswer({ id, params }: Request, block?: string): Frame {
  const content = block === undefined ? [] : [{ type: "text", text: block }];
  const result = { content, resultType: statelessRevision(params) && "complete" };
  return new Frame(`{"jsonrpc":"2.0","id":${id},"result":${JSON.stringify(result)}}`, { own: true });
}

/** For the log, which holds the person's words once, and no others. */
export function withoutText(frame: Frame, request: Request): Frame {
  const meta = frame.textAt(request, ["params", "_meta"]);
  const params = meta === undefined ? "{}" : `{"_meta":${meta}}`;
  return new Frame(`{"jsonrpc":"2.0","id":${request.id},"method":"${PROMPT}","params":${params}}`, frame.context);
}
