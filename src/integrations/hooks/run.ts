import { readSync } from "node:fs";
import { findHost } from "../../hosts/known.ts";
import { fieldsOf } from "../../mcp/message.ts";
import { decodeText } from "../../storage/files/encoding.ts";
import { conversationKey } from "../../storage/formats/hook-files.ts";
import { errorCode } from "../../util/errors.ts";
import { askProxies } from "./ask.ts";
import { recordEvent } from "./record.ts";

const MAX_INPUT_BYTES = 64 * 2 ** 20;
const CHUNK_BYTES = 64 * 1024;
const RETRY_MS = 2;

/** Prints nothing but lookups, and always succeeds: hosts show stdout to the model, and some take a failure as a veto. */
export async function runHook([hostId, folder, pid]: string[]): Promise<void> {
  try {
    const written = readInput();
    const host = findHost(hostId);
    if (!host?.hooks || !folder) return;
    const [input, hostPid] = [fieldsOf(JSON.parse(written)), Number(pid) || process.ppid];
    const told = recordEvent(host.hooks, input, folder, hostPid);
    const [text] = told.flatMap((it) => ("role" in it && it.role === "user" ? [String(it.content)] : []));
    if (!text || !host.hooks.addsContext) return;
    const conversation = conversationKey(String(input[host.hooks.sessionField]));
    const additionalContext = await askProxies({ host, hostPid, folder, conversation, text });
    const hookSpecificOutput = { hookEventName: input.hook_event_name, additionalContext };
    if (additionalContext) console.log(JSON.stringify({ hookSpecificOutput }));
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
