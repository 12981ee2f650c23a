import { printable } from "../util/text.ts";
import { guardOf, withoutRepeats } from "../util/warnings.ts";

/** One line on stderr, which hosts keep as the server's log. */
export function warn(text: string): void {
  // A host that has closed our stderr must not end us by it.
  if (process.stderr.listenerCount("error") === 0) process.stderr.on("error", () => {});
  process.stderr.write(`stretto-proxy: ${printable(text)}\n`);
}

export const warnOnce = withoutRepeats(warn);
export const guarded = guardOf(warnOnce);
