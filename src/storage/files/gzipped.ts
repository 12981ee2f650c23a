import { pipeline, Readable } from "node:stream";
import { createGzip } from "node:zlib";

/** A failure of `chunks` reaches the reader through the gzip stream, which the pipeline destroys with it. */
export function gzipped(chunks: AsyncIterable<string>): Readable {
  return pipeline(Readable.from(chunks), createGzip(), () => {});
}
