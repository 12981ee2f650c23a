export interface AuditFinding {
  kind: "tool-changed" | "not-read-only" | "unresolved" | "used-less" | "failing" | "repeated" | "harm";
  /** One line that can stand alone. */
  text: string;
  tool?: string;
  binding?: string;
}

/** Standard errors of a one-sided 99% bound. It is strict because an audit makes many comparisons, and often. */
export const Z = 2.33;
/** Fewer sessions than this show no trend. */
export const MIN_SESSIONS = 3;
