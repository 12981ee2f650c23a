/** A failure that the user can mend. Programs print its message without a stack trace. */
export class StrettoError extends Error {
  override name = "StrettoError";

  /**
   * @param problem the action that failed and its cause, such as "cannot read a.json: no such file"
   * @param next what to do about it, as a sentence
   */
  constructor(problem: string, next?: string, options?: ErrorOptions) {
    super(next ? `${problem}. ${next}` : problem, options);
  }
}

const SYSTEM_CAUSES: Record<string, string> = {
  ENOENT: "no such file or folder",
  EACCES: "permission denied",
  EPERM: "permission denied",
  EISDIR: "it is a folder",
  ENOTDIR: "a part of the path is not a folder",
  EEXIST: "a file is in the way",
  ENOSPC: "the disk is full",
  EROFS: "the disk is read-only",
  EADDRINUSE: "the address is in use",
  ECONNREFUSED: "connection refused",
};

/** What `work` returns, or undefined if it throws. */
export function orUndefined<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** Why something failed, in words that can follow a colon. */
export function causeOf(error: unknown): string {
  return SYSTEM_CAUSES[errorCode(error) ?? ""] ?? (error instanceof Error ? error.message : String(error));
}
