import { causeOf } from "../../util/errors.ts";
import { printable } from "../../util/text.ts";

const MAX_REMEMBERED_WARNINGS = 256;
const said = new Set<string>();

/** One line on stderr, which hosts keep as the server's log. */
export function warn(text: string): void {
  // A host that has closed our stderr must not end us by it.
  if (process.stderr.listenerCount("error") === 0) process.stderr.on("error", () => {});
  process.stderr.write(`stretto-proxy: ${printable(text)}\n`);
}

/** For a fault that may come back with every call. */
export function warnOnce(text: string): void {
  if (said.has(text) || said.size >= MAX_REMEMBERED_WARNINGS) return;
  said.add(text);
  warn(text);
}

/** Runs work that must never cost the agent a result. A fault in it is reported, and gives undefined. */
export function guarded<Result>(action: string, work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    warnOnce(`${action} failed: ${causeOf(error)}. The agent's own calls are not affected.`);
    return undefined;
  }
}
