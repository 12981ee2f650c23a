export type Check = "config" | "handshake" | "reads" | "flow" | "delivery" | "hooks" | "folders";

export interface Finding {
  check: Check;
  /** A `warning` costs some saving, and a `failure` stops something from working. */
  result: "ok" | "warning" | "failure";
  detail: string;
  /** A sentence. Every warning and failure has one. */
  fix?: string;
}

export const ok = (check: Check, detail: string): Finding => ({ check, result: "ok", detail });

export const warning = (check: Check, detail: string, fix: string): Finding => ({
  check,
  result: "warning",
  detail,
  fix,
});

export const failure = (check: Check, detail: string, fix: string): Finding => ({
  check,
  result: "failure",
  detail,
  fix,
});
