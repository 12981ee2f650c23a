const NEVER_SET = new Int32Array(new SharedArrayBuffer(4));

/** Like `setTimeout`, which rounds to a millisecond: more than is being measured. */
export function after(ms: number, work: () => void): void {
  if (ms === 0) return void work();
  const dueMs = performance.now() + ms;
  setTimeout(() => {
    Atomics.wait(NEVER_SET, 0, 0, dueMs - performance.now());
    work();
  }, ms - 2);
}
