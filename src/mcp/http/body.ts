import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { createParser } from "eventsource-parser";
import { TooLarge } from "../oversized.ts";
import { MAX_MESSAGE_BYTES } from "../side.ts";

export const JSON_TYPE = "application/json";
export const EVENT_STREAM_TYPE = "text/event-stream";
/** A stream that lasted this long was healthy even if it was quiet, and a gateway's timeout cut it. */
const HEALTHY_STREAM_MS = 10_000;

/** A request or a response, whose body is still to be read. */
export type HttpMessage = Readable & Pick<IncomingMessage, "headers" | "statusCode" | "statusMessage">;

export function mediaType({ headers }: HttpMessage): string {
  return headers["content-type"]?.split(";", 1)[0]?.trim().toLowerCase() ?? "";
}

/** Hands over each chunk of a body. If `take` throws, the promise rejects and the rest is the caller's to deal with. */
function readChunks(source: HttpMessage, take: (chunk: Buffer) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    const onData = (chunk: Buffer) => {
      try {
        take(chunk);
      } catch (error) {
        source.off("data", onData);
        reject(error);
      }
    };
    const onClose = () => source.readableEnded || reject(new Error("the connection closed early"));
    if (source.destroyed) onClose();
    source.on("data", onData).on("end", resolve).on("close", onClose);
  });
}

/** A whole body, without a byte order mark. `admit` is told each chunk's size, and may throw to give up. */
export async function readBody(source: HttpMessage, admit?: (bytes: number) => void): Promise<Buffer> {
  if (Number(source.headers["content-length"]) > MAX_MESSAGE_BYTES) throw new TooLarge();
  const chunks: Buffer[] = [];
  let size = 0;
  await readChunks(source, (chunk) => {
    size += chunk.length;
    if (size > MAX_MESSAGE_BYTES) throw new TooLarge();
    admit?.(chunk.length);
    chunks.push(chunk);
  });
  const body = (chunks.length === 1 && chunks[0]) || Buffer.concat(chunks.splice(0), size);
  return body[0] === 0xef && body[1] === 0xbb && body[2] === 0xbf ? body.subarray(3) : body;
}

/** How far an event stream has been read, so that another connection can take it up. */
export interface Cursor {
  lastEventId?: string;
  retryMs?: number;
  /** Counts events and long quiet spells, to tell a connection that brought something from one that did not. */
  heard: number;
}

/** Reads server-sent events until the connection ends. Events without data only move the cursor. */
export function readEvents(
  source: HttpMessage,
  cursor: Cursor,
  onEvent: (data: Buffer, type: string) => void,
): Promise<void> {
  const startedMs = performance.now();
  const parser = createParser({
    maxBufferSize: MAX_MESSAGE_BYTES,
    onEvent({ id, event = "message", data }) {
      cursor.heard++;
      if (id !== undefined) cursor.lastEventId = id;
      if (data.trim()) onEvent(Buffer.from(data, "latin1"), event);
    },
    onRetry(ms) {
      cursor.heard++;
      cursor.retryMs = ms;
    },
    onError({ type }) {
      if (type === "max-buffer-size-exceeded") throw new TooLarge();
    },
  });
  // Latin-1 maps bytes to characters one for one, so the data comes out exactly as it went in.
  return readChunks(source, (chunk) => parser.feed(chunk.toString("latin1"))).finally(() => {
    if (performance.now() - startedMs > HEALTHY_STREAM_MS) cursor.heard++;
  });
}
