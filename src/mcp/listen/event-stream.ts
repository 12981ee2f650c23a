import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import { EVENT_STREAM_TYPE } from "../http/body.ts";
import { MAX_MESSAGE_BYTES } from "../side.ts";
import { rootSpan } from "../spans.ts";

/** Comments at this interval keep gateways and clients from giving up on a quiet stream, and reveal a dead peer. */
const KEEP_ALIVE_MS = 15_000;
const STREAM_HEADERS = { "content-type": EVENT_STREAM_TYPE, "cache-control": "no-cache", "x-accel-buffering": "no" };
const EVENT_END = Buffer.from("\n\n");

export function startStream(response: ServerResponse, headers?: OutgoingHttpHeaders): void {
  response.writeHead(200, { ...STREAM_HEADERS, ...headers });
  const timer = setInterval(() => response.writableEnded || response.write(":\n\n"), KEEP_ALIVE_MS);
  response.on("close", () => clearInterval(timer));
}

/** One event. Line breaks in JSON lie between its tokens, so spaces can stand for them. */
export function eventOf(json: Buffer, id?: string): Buffer {
  const { start, end } = rootSpan(json);
  const head = Buffer.from(`event: message\n${id ? `id: ${id}\n` : ""}data: `);
  const event = Buffer.concat([head, json.subarray(start, end), EVENT_END]);
  const data = event.subarray(head.length, -EVENT_END.length);
  for (const lineBreak of [0x0a, 0x0d]) {
    for (let at = data.indexOf(lineBreak); at >= 0; at = data.indexOf(lineBreak, at)) data[at] = 0x20;
  }
  return event;
}

/** A host that has stopped reading is hung up on, since pausing the server for it would stall the other streams. */
export function writeEvent(response: ServerResponse, event: Buffer): void {
  if (response.writableLength > MAX_MESSAGE_BYTES) response.destroy();
  else response.write(event);
}
