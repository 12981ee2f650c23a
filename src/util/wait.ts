/** Waits for a promise, but no longer than `ms`. Resolves to whether it settled in time. */
export function within(ms: number, promise: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    const settled = () => {
      clearTimeout(timer);
      resolve(true);
    };
    promise.then(settled, settled);
  });
}

/** A promise with its own resolver, for something that happens once. */
export class Signal<Value = void> {
  fired = false;
  #resolve: ((value: Value) => void) | undefined;
  readonly promise = new Promise<Value>((resolve) => {
    this.#resolve = resolve;
  });

  fire(value: Value): void {
    this.fired = true;
    this.#resolve?.(value);
  }
}
