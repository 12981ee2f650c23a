import type { OracleRequest } from "./request.ts";

/** The service's published price. Output is free. */
const DOLLARS_PER_TOKEN = 0.042 / 1e6;
/** JSON with ids in it packs fewer bytes into a token than prose does. */
const TYPICAL_BYTES_PER_TOKEN = 3;

export function estimatedDollars(request: OracleRequest): number {
  return (Buffer.byteLength(request.body) / TYPICAL_BYTES_PER_TOKEN) * DOLLARS_PER_TOKEN;
}

/** The part of the budget that is set aside for one request in flight. */
export interface Reservation {
  /** Counts an attempt that got no answer as having cost the most, and says whether another fits. */
  lose(): boolean;
  /** Frees it, given the tokens that were billed. Without a count, it is taken to have cost the most. */
  settle(billedTokens?: number): void;
}

/**
 * Lets requests go out, a few at a time, while the most that they can cost fits the budget.
 * A token is at least a byte. In case the service counts otherwise, the first request goes alone,
 * and a higher bill raises the most for all that follow.
 */
export class Budget {
  readonly #limitTokens: number;
  readonly #concurrency: number;
  readonly #waiting: { bytes: number; admit: (reservation: Reservation | undefined) => void }[] = [];
  #spentTokens = 0;
  #reservedTokens = 0;
  #inFlight = 0;
  #hasBeenBilled = false;
  #worst = { tokensPerByte: 1, tokens: 0 };

  constructor(dollars: number, concurrency: number) {
    this.#limitTokens = dollars / DOLLARS_PER_TOKEN;
    this.#concurrency = concurrency;
  }

  get spentDollars(): number {
    return this.#spentTokens * DOLLARS_PER_TOKEN;
  }

  /** Waits until the request may be sent. Gives undefined when it does not fit the budget. */
  admit(request: OracleRequest): Promise<Reservation | undefined> {
    return new Promise((admit) => {
      this.#waiting.push({ bytes: Buffer.byteLength(request.body), admit });
      this.#advance();
    });
  }

  #advance(): void {
    for (let next = this.#waiting[0]; next; next = this.#waiting[0]) {
      if (this.#inFlight >= (this.#hasBeenBilled ? this.#concurrency : 1)) return;
      const most = Math.max(next.bytes * this.#worst.tokensPerByte, this.#worst.tokens);
      const fits = this.#spentTokens + this.#reservedTokens + most <= this.#limitTokens;
      // Requests in flight will cost less than was set aside for them, which may make room.
      if (!fits && this.#inFlight > 0) return;
      this.#waiting.shift();
      next.admit(fits ? this.#reserve(next.bytes, most) : undefined);
    }
  }

  #reserve(bytes: number, most: number): Reservation {
    this.#inFlight++;
    this.#reservedTokens += most;
    const lose = () => {
      this.#spentTokens += most;
      return this.#spentTokens + this.#reservedTokens <= this.#limitTokens;
    };
    const settle = (billed = most) => {
      this.#hasBeenBilled ||= billed > 0;
      this.#inFlight--;
      this.#reservedTokens -= most;
      this.#spentTokens += billed;
      if (billed > most) {
        this.#worst = { tokensPerByte: billed / bytes, tokens: billed };
      }
      this.#advance();
    };
    return { lose, settle };
  }
}
