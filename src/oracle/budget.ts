import type { Request } from "./request.ts";

/** The service's published price. Output is free. */
const DOLLARS_PER_TOKEN = 0.042 / 1e6;
/** JSON with ids in it packs fewer bytes into a token than prose does. */
const TYPICAL_BYTES_PER_TOKEN = 3;

export function estimatedDollars(request: Request): number {
  return (Buffer.byteLength(request.body) / TYPICAL_BYTES_PER_TOKEN) * DOLLARS_PER_TOKEN;
}

/** Ends a request's turn, with the tokens that it was billed. Without a count, it is taken to have cost the most. */
export type Settle = (billedTokens?: number) => void;

/**
 * Lets requests go out, a few at a time, while the most that they can cost fits the budget.
 * A token is at least a byte. In case the service counts otherwise, the first request goes alone,
 * and a higher bill raises the most for all that follow.
 */
export class Budget {
  readonly #limitTokens: number;
  readonly #concurrency: number;
  readonly #waiting: { bytes: number; admit: (settle: Settle | undefined) => void }[] = [];
  #spentTokens = 0;
  #reservedTokens = 0;
  #inFlight = 0;
  #worst = { tokensPerByte: 1, tokens: 0 };

  constructor(dollars: number, concurrency: number) {
    this.#limitTokens = dollars / DOLLARS_PER_TOKEN;
    this.#concurrency = concurrency;
  }

  get spentDollars(): number {
    return this.#spentTokens * DOLLARS_PER_TOKEN;
  }

  /** Waits for the request's turn. Gives undefined when it does not fit. */
  admit(request: Request): Promise<Settle | undefined> {
    return new Promise((admit) => {
      this.#waiting.push({ bytes: Buffer.byteLength(request.body), admit });
      this.#advance();
    });
  }

  #advance(): void {
    for (let next = this.#waiting[0]; next; next = this.#waiting[0]) {
      if (this.#inFlight >= (this.#spentTokens > 0 ? this.#concurrency : 1)) return;
      const most = Math.max(next.bytes * this.#worst.tokensPerByte, this.#worst.tokens);
      const fits = this.#spentTokens + this.#reservedTokens + most <= this.#limitTokens;
      // Requests in flight will cost less than was set aside for them, which may make room.
      if (!fits && this.#inFlight > 0) return;
      this.#waiting.shift();
      next.admit(fits ? this.#reserve(next.bytes, most) : undefined);
    }
  }

  #reserve(bytes: number, most: number): Settle {
    this.#inFlight++;
    this.#reservedTokens += most;
    return (billed = most) => {
      this.#inFlight--;
      this.#reservedTokens -= most;
      this.#spentTokens += billed;
      if (billed > most) {
        this.#worst = { tokensPerByte: billed / bytes, tokens: billed };
      }
      this.#advance();
    };
  }
}
