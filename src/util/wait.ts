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
  readonly promise: Promise<Value>;
  #fired = false;
  #resolve: ((value: Value) => void) | undefined;

  constructor() {
    this.promise = new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  get fired(): boolean {
    return this.#fired;
  }

  fire(value: Value): void {
    this.#fired = true;
    this.#resolve?.(value);
  }
}
