import type { OutgoingHttpHeaders } from "node:http";

/** An HTTP request that is turned away before it reaches a server. `code` is the JSON-RPC error's. */
export class Rejection extends Error {
  readonly details: { status: number; code?: number; headers?: OutgoingHttpHeaders };

  constructor(status: number, message: string, details?: Omit<Rejection["details"], "status">) {
    super(message);
    this.details = { status, ...details };
  }
}

/** Turns a request away for now. */
export function busy(message: string): Rejection {
  return new Rejection(503, message, { headers: { "retry-after": "5" } });
}
