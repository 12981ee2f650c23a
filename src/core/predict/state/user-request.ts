/** Where no message is heard, this many of the agent's calls stand for one request. */
const CALLS_PER_UNHEARD_REQUEST = 20;

/** Counts the lookups made for the user's current request. */
export class UserRequest {
  lookups = 0;
  #unheardCalls: number | undefined = 0;

  /** A reply counts too: it ends a request, and the next may come from a timer, whose words we do not hear. */
  heardMessage(): void {
    this.lookups = 0;
    this.#unheardCalls = undefined;
  }

  called(): void {
    if (this.#unheardCalls !== undefined && this.#unheardCalls++ % CALLS_PER_UNHEARD_REQUEST === 0) this.lookups = 0;
  }
}
