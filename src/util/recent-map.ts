/** A map that forgets the entry which was set longest ago once it holds too many. */
export class RecentMap<Key, Value> extends Map<Key, Value> {
  readonly #capacity: number;
  #newest: Key | undefined;

  constructor(capacity: number) {
    super();
    this.#capacity = capacity;
  }

  override set(key: Key, value: Value): this {
    // Deleting makes the engine rebuild the table every few times.
    if (key !== this.#newest) this.delete(key);
    this.#newest = key;
    super.set(key, value);
    if (this.size > this.#capacity) this.delete(this.keys().next().value as Key);
    return this;
  }
}
