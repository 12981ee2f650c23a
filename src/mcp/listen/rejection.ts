import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import { errorFrame } from "../frame.ts";
import { JSON_TYPE } from "../http/body.ts";
import { INVALID_REQUEST, type RequestId } from "../message.ts";

interface Details {
  code?: number;
  headers?: OutgoingHttpHeaders;
}

/** An HTTP request that is turned away before it reaches a server. */
export class Rejection extends Error {
  readonly status: number;
  readonly #details: Details;

  constructor(status: number, message: string, details: Details = {}) {
    super(message);
    this.status = status;
    this.#details = details;
  }

  send(response: ServerResponse, id: RequestId = "null"): void {
    const { bytes } = errorFrame(id, this.message, this.#details.code ?? INVALID_REQUEST);
    const headers = { ...this.#details.headers, "content-type": JSON_TYPE, "content-length": bytes.length };
    response.writeHead(this.status, headers).end(bytes);
  }
}

/** Turns a request away for now. */
export function busy(message: string): Rejection {
  return new Rejection(503, message, { headers: { "retry-after": "5" } });
}
