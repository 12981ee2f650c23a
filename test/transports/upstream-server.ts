// A Streamable HTTP server without an SDK, which remembers what it was sent and lets a test answer in its place.
import type { IncomingHttpHeaders, RequestListener, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { parseMessage, plainServer } from "./fixtures/plain-tools.mjs";
import { serve } from "./harness.ts";
import { StdioHost } from "./hosts.ts";

export interface Seen {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
  message: any;
  /** The tool's name, on a call. */
  tool?: string;
  closed: boolean;
}

/** Returns something truthy if it has taken the response over. */
export type Intercept = (seen: Seen, response: ServerResponse) => unknown;

export const startEvents = (response: ServerResponse) =>
  response.writeHead(200, { "content-type": "text/event-stream" });
export const sendJson = (response: ServerResponse, body: string | object, status = 200) =>
  response
    .writeHead(status, { "content-type": "application/json" })
    .end(typeof body === "string" ? body : JSON.stringify(body));
export const answerText = (id: unknown, value: unknown) =>
  JSON.stringify({ jsonrpc: "2.0", id, result: { content: [{ type: "text", text: JSON.stringify(value) }] } });

export function plainUpstream(intercept?: Intercept) {
  const seen: Seen[] = [];
  const sessions = new Set<string>();
  const handle = plainServer();
  const listener: RequestListener = async (request, response) => {
    const body = await buffer(request).then(String, () => undefined);
    if (body === undefined) return;
    const message = body ? parseMessage(body) : undefined;
    const { method = "", url = "", headers } = request;
    const tool = message?.method === "tools/call" ? message.params.name : undefined;
    const entry = { method, url, headers, body, message, tool, closed: false };
    const position = seen.push(entry);
    response.on("close", () => Object.assign(entry, { closed: true }));
    if (await intercept?.(entry, response)) return;

    const session = String(headers["mcp-session-id"]);
    if (message?.method === "initialize") {
      sessions.add(`session-${position}`);
      response.setHeader("mcp-session-id", `session-${position}`);
    } else if (!headers["mcp-method"] && !sessions.has(session)) return response.writeHead(404).end();
    if (method === "DELETE") return response.end(String(sessions.delete(session)));
    if (method === "GET") return startEvents(response).flushHeaders();
    const messages = [message].flat();
    if (messages.some((one) => one.method && one.id !== undefined)) startEvents(response);
    else response.writeHead(202);
    await Promise.all(messages.map((one) => handle(one, (json: string) => response.write(`data: ${json}\n\n`))));
    return message.method === "subscriptions/listen" || response.end();
  };
  return { listener, seen, sessions, calls: (tool: string) => seen.filter((entry) => entry.tool === tool) };
}

export async function startUpstream(intercept?: Intercept) {
  const upstream = plainUpstream(intercept);
  return { ...upstream, url: await serve(upstream.listener) };
}

/** A plain host on stdio, connected through the proxy to such a server. */
export async function throughUpstream(intercept?: Intercept, revision?: string) {
  const upstream = await startUpstream(intercept);
  return { upstream, host: await new StdioHost(["--upstream", upstream.url], revision).open() };
}
