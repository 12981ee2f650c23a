const FAILURES = {
  "no-key": ["TYPESAFE_API_KEY is not set", "Set it, or pass --oracle replay to answer from the cache alone."],
  "bad-key": ["the service refused the key", "Check TYPESAFE_API_KEY."],
  "not-cached": ["the answer is not in the cache", "Pass --oracle jev to ask, or run stretto import-answers."],
  "too-large": ["the request is too large", "Leave fields out with --oracle-omit."],
  rejected: ["the service rejected the request", "Check TYPESAFE_DEFAULT_MODEL and TYPESAFE_BASE_URL."],
  "rate-limited": ["the service is limiting our requests", "Try again later."],
  unavailable: ["the service failed", "Try again later."],
  unreachable: ["the service cannot be reached", "Check the network and TYPESAFE_BASE_URL."],
  "too-slow": ["the service did not answer in time", "Try again later."],
  "bad-answer": ["the response does not answer the questions", "Check TYPESAFE_BASE_URL."],
  "over-budget": ["one more request could pass the budget", "Run it again to go on from the cache, or raise --budget."],
} as const;

export type FailureKind = keyof typeof FAILURES;

/** Why a question got no answer. Its words are all our own, so they can hold neither the key nor the state. */
export interface Failure {
  kind: FailureKind;
  /** Words that can follow a colon. */
  cause: string;
  /** What to do about it, as a sentence. */
  next: string;
}

export interface NoAnswer {
  failure: Failure;
  response?: undefined;
  cached?: undefined;
}

export function noAnswer(kind: FailureKind, status?: number): NoAnswer {
  const [cause, next] = FAILURES[kind];
  return { failure: { kind, cause: status ? `${cause} (HTTP ${status})` : cause, next } };
}
