import { RecentMap } from "../util/recent-map.ts";

const MAX_REMEMBERED_LOOKUPS = 256;
const LEAST_REPEATS = 3;
const LEAST_REPEATED_SHARE = 0.5;

/** Notices an agent that asks for what it was already given, which means that its host is hiding our lookups. */
export class Repeats {
  /** By conversation: the calls delivered since its last write. */
  readonly #given = new WeakMap<object, RecentMap<string, true>>();
  #delivered = 0;
  #repeated = 0;
  readonly #warn: (text: string) => void;

  constructor(warn: (text: string) => void) {
    this.#warn = warn;
  }

  delivered(conversation: object, key: string): void {
    const given = this.#given.get(conversation) ?? new RecentMap(MAX_REMEMBERED_LOOKUPS);
    this.#given.set(conversation, given.set(key, true));
    this.#delivered++;
  }

  /** The agent has good reason to ask again for all that it was given. */
  forget(conversation: object): void {
    this.#given.delete(conversation);
  }

  called(conversation: object, key: string, write: boolean): void {
    if (write) this.forget(conversation);
    else if (
      this.#given.get(conversation)?.delete(key) &&
      ++this.#repeated >= LEAST_REPEATS &&
      this.#repeated >= LEAST_REPEATED_SHARE * this.#delivered
    ) {
      this.#warn(
        "the agent keeps repeating calls that were already looked up for it, so the host may be hiding our lookups. Run stretto doctor, or try --flow-delivery unstructured.",
      );
    }
  }
}
