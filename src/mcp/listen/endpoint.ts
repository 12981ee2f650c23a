import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { causeOf } from "../../util/errors.ts";
import type { Frame } from "../frame.ts";
import { SESSION_HEADER, standardHeaders, VERSION_HEADER } from "../http/mirror.ts";
import { INTERNAL_ERROR, INVALID_PARAMS, type RequestId, textOf } from "../message.ts";
import { FIRST_STATELESS_REVISION, PROTOCOL_VERSION_KEY, statelessRevision } from "../revision.ts";
import { warn } from "../stderr.ts";
import type { Guard } from "./guard.ts";
import type { HttpHost } from "./host.ts";
import { Intake } from "./intake.ts";
import { checkHeaders } from "./mirrored-headers.ts";
import { Rejection } from "./rejection.ts";
import type { SessionTable } from "./sessions.ts";

export const MCP_PATH = "/mcp";
const HEALTH_PATH = "/health";
/** How long the rest of a refused body is read and discarded, so that a client still sending it can see the refusal. */
const DISCARD_MS = 10_000;

/** The MCP endpoint: it lets a request in, finds its session, and turns every failure into a response. */
export function endpoint(guard: Guard, sessions: SessionTable): RequestListener {
  const intake = new Intake();
  return async (request, response) => {
    let id: RequestId | undefined;
    try {
      const path = request.url?.split("?", 1)[0];
      if (path === HEALTH_PATH && request.method === "GET") return void response.end("ok\n");
      const credential = guard(request.headers);
      if (path !== MCP_PATH && path !== "/") throw new Rejection(404, `The MCP endpoint is ${MCP_PATH}.`);
      if (request.method !== "POST") return await serveSession(request, response, sessions, credential);
      await intake.read(request, credential, (frame) => {
        const [first] = frame.messages;
        if (first?.kind === "request" && !frame.isBatch) id = first.id;
        return hostFor(frame, request, sessions).post(frame, response);
      });
    } catch (error) {
      if (!response.destroyed) refuse(request, response, error, id);
    }
  };
}

async function serveSession(
  request: IncomingMessage,
  response: ServerResponse,
  sessions: SessionTable,
  credential?: string,
) {
  const id = textOf(request.headers[SESSION_HEADER]);
  if (!id || (request.method !== "GET" && request.method !== "DELETE")) {
    throw new Rejection(405, "Send a POST, or a GET or DELETE with Mcp-Session-Id.", {
      headers: { allow: "GET, POST, DELETE" },
    });
  }
  const host = sessions.stateful(id, credential);
  if (request.method === "GET") return host.get(response);
  await sessions.end(host);
  response.end();
}

/** Each message says its own era, so one endpoint serves both. */
function hostFor(frame: Frame, { headers }: IncomingMessage, sessions: SessionTable): HttpHost {
  const { credential } = frame.context;
  const [first] = frame.messages;
  const id = textOf(headers[SESSION_HEADER]);
  if (frame.messages.some((message) => "params" in message && statelessRevision(message.params))) {
    if (frame.isBatch) throw new Rejection(400, `There are no batches from revision ${FIRST_STATELESS_REVISION} on.`);
    if (first?.kind === "request") checkHeaders(headers, standardHeaders(first));
    return sessions.stateless(credential);
  }
  if (id) return sessions.stateful(id, credential);
  if (first?.kind === "request" && first.method === "initialize" && !frame.isBatch)
    return sessions.openStateful(credential);
  if ((textOf(headers[VERSION_HEADER]) ?? "") < FIRST_STATELESS_REVISION) {
    throw new Rejection(400, "The request has no Mcp-Session-Id header. Send initialize first, which gives one.");
  }
  if (first?.kind === "notification") return sessions.stateless(credential);
  throw new Rejection(400, `The request's _meta lacks ${PROTOCOL_VERSION_KEY}.`, { code: INVALID_PARAMS });
}

function refuse(request: IncomingMessage, response: ServerResponse, error: unknown, id: RequestId | undefined): void {
  if (!(error instanceof Rejection)) warn(`cannot serve a request: ${causeOf(error)}`);
  if (response.headersSent) response.destroy();
  else if (error instanceof Rejection) error.send(response, id);
  else new Rejection(500, `The proxy failed: ${causeOf(error)}`, { code: INTERNAL_ERROR }).send(response, id);
  if (request.complete) return;
  const timer = setTimeout(() => request.complete || request.socket.destroy(), DISCARD_MS).unref();
  request.on("end", () => clearTimeout(timer)).resume();
}
