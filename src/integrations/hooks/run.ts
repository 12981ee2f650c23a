import { readSync } from "node:fs";
import { findHost } from "../../hosts/known.ts";
import { fieldsOf } from "../../mcp/message.ts";
import { decodeText } from "../../storage/files/encoding.ts";
import { errorCode } from "../../util/errors.ts";
import { recordEvent } from "./record.ts";

const MAX_INPUT_BYTES = 64 * 2 ** 20;
const CHUNK_BYTES = 64 * 1024;
const RETRY_MS = 2;

/** Leaves stdout empty and always succeeds: hosts show it to the model, and some take a failure as a veto. */
export function runHook([hostId, folder, hostPid]: string[]): void {
  try {
    const input = readInput();
    const hooks = findHost(hostId)?.hooks;
    if (hooks && folder) recordEvent(hooks, fieldsOf(JSON.parse(input)), folder, Number(hostPid) || process.ppid);
  } catch {
    // Only this event is lost. `stretto doctor` checks the hooks and their folder.
  }
}

/** Reads to the end even when there is too much, or the host would find its pipe broken. */
function readInput(): string {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for (let chunk = readChunk(); chunk.length > 0; chunk = readChunk()) {
    bytes += chunk.length;
    if (bytes <= MAX_INPUT_BYTES) chunks.push(chunk);
  }
  return decodeText(Buffer.concat(chunks));
}

/** Empty at the end. Setting up `process.stdin` would take longer than all else that the hook does. */
function readChunk(): Buffer {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (;;) {
    try {
      return buffer.subarray(0, readSync(0, buffer));
    } catch (error) {
      // Windows reports the end of a pipe as an error. A pipe that does not block has nothing yet.
      if (errorCode(error) !== "EAGAIN") return buffer.subarray(0, 0);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
    }
  }
}
