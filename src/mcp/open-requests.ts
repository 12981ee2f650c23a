import { RecentMap } from "../util/recent-map.ts";
import { Signal, within } from "../util/wait.ts";
import type { RequestId } from "./message.ts";
import { LISTEN } from "./revision.ts";

const MAX_OPEN_REQUESTS = 16_384;

/** The host's unanswered requests. */
export class OpenRequests {
  /** `count` is how many share the id. A subscription is answered only when it ends, so nobody waits for it. */
  readonly #open = new RecentMap<RequestId, { count: number; awaited: boolean }>(MAX_OPEN_REQUESTS);
  #nextClosed: Signal | undefined;

  /** Each id as often as it is open. */
  get ids(): RequestId[] {
    return [...this.#open].flatMap(([id, { count }]) => Array<RequestId>(count).fill(id));
  }

  /** Those whose answer somebody is waiting for. */
  get awaited(): RequestId[] {
    return [...this.#open].flatMap(([id, { awaited }]) => (awaited ? id : []));
  }

  opened(id: RequestId, method?: string): void {
    this.#open.set(id, { count: (this.#open.get(id)?.count ?? 0) + 1, awaited: method !== LISTEN });
  }

  closed(id: RequestId | undefined): void {
    const entry = id === undefined ? undefined : this.#open.get(id);
    if (id === undefined || !entry) return;
    if (--entry.count === 0) this.#open.delete(id);
    this.#nextClosed?.fire();
  }

  /** Resolves when all are answered, or when `patienceMs` pass without an answer. */
  async answered(patienceMs: number): Promise<void> {
    while (this.awaited.length > 0) {
      this.#nextClosed = new Signal();
      if (!(await within(patienceMs, this.#nextClosed.promise))) return;
    }
  }
}
