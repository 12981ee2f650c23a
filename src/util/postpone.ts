// A process that has just woken another should go to sleep, since the system tends to give both the same core.

/** Long enough for the other to do its part. A timer of 1 ms may fire at once. */
export const POSTPONE_MS = 4;

const postponed: (() => void)[] = [];
let timer: NodeJS.Timeout | undefined;

/** Leaves work that nobody waits for until a little later, or until `catchUp`. It must not throw. */
export function postpone(work: () => void): void {
  if (postponed.push(work) === 1) timer = timer?.refresh() ?? setTimeout(catchUp, POSTPONE_MS).unref();
}

/** Does all that was postponed, in order. Call it before whatever must come after that. */
export function catchUp(): void {
  for (const work of postponed.splice(0)) work();
}
