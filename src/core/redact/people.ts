/** Groups sessions that share a value of the `--count-by` field, directly or through other sessions. */
export class People {
  readonly #parents = new Map<number, number>();
  readonly #firstSessions = new Map<string, number>();

  link(session: number, identity: string): void {
    if (!this.#parents.has(session)) this.#parents.set(session, session);
    const first = this.#firstSessions.get(identity);
    if (first === undefined) this.#firstSessions.set(identity, session);
    else this.#parents.set(this.personOf(session), this.personOf(first));
  }

  /** The same number for the sessions of one person. Sessions without a value are all person -1. */
  personOf(session: number): number {
    let at = session;
    for (let parent = this.#parents.get(at); parent !== at; parent = this.#parents.get(at)) {
      if (parent === undefined) return -1;
      // Halving the path keeps a long chain of sessions from making this quadratic.
      const next = this.#parents.get(parent) ?? parent;
      this.#parents.set(at, next);
      at = next;
    }
    return at;
  }
}
