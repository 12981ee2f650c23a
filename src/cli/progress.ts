const QUIET_MS = 1500;
const REDRAW_MS = 100;
/** Off a terminal each update is a line of its own, so there are few. */
const LOG_EVERY_MS = 5000;

export interface Progress {
  update(doing: string, done: number, total?: number): void;
  end(): void;
}

/** Shows how long work is going, on stderr. It needs no timer, so it works inside synchronous loops. */
export function startProgress(): Progress {
  const { isTTY } = process.stderr;
  let dueMs = performance.now() + QUIET_MS;
  let drawn = false;
  return {
    update(doing, done, total) {
      if (performance.now() < dueMs) return;
      dueMs = performance.now() + (isTTY ? REDRAW_MS : LOG_EVERY_MS);
      const text = `${doing}: ${done.toLocaleString("en-US")}${total ? ` of ${total.toLocaleString("en-US")}` : ""}`;
      process.stderr.write(isTTY ? `\r${text}\x1b[K` : `${text}\n`);
      drawn = isTTY;
    },
    end() {
      if (drawn) process.stderr.write("\r\x1b[K");
      drawn = false;
    },
  };
}
