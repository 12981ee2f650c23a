// The one request that the proxy answers itself. The server never sees it.
import { Frame } from "./frame.ts";
import type { Message, Request } from "./message.ts";
import { statelessRevision } from "./revision.ts";

export const PROMPT = "stretto/prompt";

const HEAD_BYTES = 160;
const OTHER_MESSAGE = /^\{\s*(?:"(?:jsonrpc|id)":\s*(?:"[^"\\]*"|\d+),\s*)*"(?:result"|error"|method":\s*"[^s\\])/;

export const isPrompt = (message: Message): boolean => message.kind !== "response" && message.method === PROMPT;

/** False when the first bytes of a line show that it is something else, so that it can pass as it arrives. */
export function mayBePrompt(start: Buffer): boolean {
  return !OTHER_MESSAGE.test(start.toString("latin1", 0, HEAD_BYTES));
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
