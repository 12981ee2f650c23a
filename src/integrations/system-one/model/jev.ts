import { APIError, APITimeoutError, APIUserAbortError, TypeSafeClient } from "@typesafe-ai/sdk";
import { errorCode } from "../../../util/errors.ts";
import { type OracleResponse as Answered, responseTo } from "./answer.ts";
import { type Failure, type FailureKind, noAnswer } from "./failure.ts";
import type { OracleRequest } from "./request.ts";

/** Several times what the service takes, so that we never refuse what it would answer. */
const MAX_REQUEST_CHARS = 2 ** 20;
const MAX_RESPONSE_BYTES = 4 * 2 ** 20;

const KIND_BY_STATUS: Record<number, FailureKind> = {
  401: "bad-key",
  403: "bad-key",
  408: "too-slow",
  413: "too-large",
  429: "rate-limited",
};

/** With these, the request never left. */
const UNSENT_CODES = [
  "ECONNREFUSED",
  "ENOTFOUND",
  "EAI_AGAIN",
  "ENETUNREACH",
  "EHOSTUNREACH",
  "UND_ERR_CONNECT_TIMEOUT",
];

export interface Sending {
  signal?: AbortSignal;
  /** Hears of each attempt that may have reached the service and got no response. False forbids another. */
  onLost?: () => boolean;
}

/** Sends one request through the makers' SDK, which retries until the signal aborts. Never throws. */
export async function askJev(
  request: OracleRequest,
  { signal, onLost }: Sending,
): Promise<{ response: Answered } | { failure: Failure }> {
  if (request.body.length > MAX_REQUEST_CHARS) return noAnswer("too-large");
  const outOfBudget = new AbortController();
  const attempt = (url: string, init?: RequestInit) =>
    boundedFetch(url, init).catch((error) => {
      if (!UNSENT_CODES.includes(errorCode(error.cause) ?? "") && onLost?.() === false) outOfBudget.abort();
      throw error;
    });
  const options = { signal: signal ? AbortSignal.any([signal, outOfBudget.signal]) : outOfBudget.signal };
  try {
    // The SDK's own log would print states on stdout, which is the proxy's channel to the host.
    const client = new TypeSafeClient({ logLevel: "off", fetch: attempt });
    const response = responseTo(request.questions, await client.systemOne(JSON.parse(request.body), options));
    return response ? { response } : noAnswer("bad-answer");
  } catch (error) {
    if (outOfBudget.signal.aborted) return noAnswer("over-budget");
    if (error instanceof APIError) {
      return noAnswer(KIND_BY_STATUS[error.status] ?? (error.status >= 500 ? "unavailable" : "rejected"), error.status);
    }
    return noAnswer(
      error instanceof APITimeoutError || error instanceof APIUserAbortError ? "too-slow" : "unreachable",
    );
  }
}

/** Follows no redirect, which would take the state elsewhere, and reads no more of a body than an answer can fill. */
async function boundedFetch(url: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, { ...init, redirect: "manual" });
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body ?? []) {
    bytes += chunk.length;
    if (bytes > MAX_RESPONSE_BYTES) break;
    chunks.push(chunk);
  }
  return new Response(bytes ? Buffer.concat(chunks) : null, {
    status: response.status,
    headers: response.headers,
  });
}
