import { fieldsOf } from "../../mcp/message.ts";
import { decodeText } from "../../store/encoding.ts";
import { findHost } from "../known.ts";
import { recordEvent } from "./record.ts";

const MAX_INPUT_BYTES = 64 * 2 ** 20;

/** Prints nothing and always succeeds: hosts show a hook's output to the model, and some take a failure as a veto. */
export async function runHook([hostId, folder, hostPid]: string[]): Promise<void> {
  try {
    const input = await readInput();
    const hooks = findHost(hostId)?.hooks;
    if (hooks && folder) recordEvent(hooks, fieldsOf(JSON.parse(input)), folder, Number(hostPid) || process.ppid);
  } catch {
    // Only this event is lost. `stretto doctor` checks the hooks and their folder.
  }
}

/** Reads to the end even when there is too much, or the host would find its pipe broken. */
async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin) {
    bytes += chunk.length;
    if (bytes <= MAX_INPUT_BYTES) chunks.push(chunk);
  }
  return decodeText(Buffer.concat(chunks));
}
