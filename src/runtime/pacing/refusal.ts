import type { ToolResult } from "../../core/sessions/episode.ts";

/** A result, with what the transport or an error's data says about a failure. `retryAfter` is as in HTTP. */
export type ServerResult = ToolResult & { status?: number; retryAfter?: string };

const TOO_MANY_REQUESTS = 429;
const MAX_READ_CHARS = 2000;
const MAX_WAIT_MS = 24 * 3_600_000;
/** MCP has no error code for this, so most servers only say it. A bare 429 could be a record's number. */
const REFUSAL_WORDS =
  /too.?many.?requests|rate.?limit|throttl|slow.?down|resource.?exhausted|overloaded|(?:quota|request limit|call limit).{0,40}(?:exceed|exhaust|reach)|exceed.{0,40}quota|(?:^|http|status|code|error)\W{0,4}429\b/i;
const WAIT_WORDS = /(?:retry.?after|(?:retry|try again) (?:in|after))\W{0,4}(\d+(?:\.\d+)?) ?(ms|mil|m|h)?/i;
const UNIT_MS: Record<string, number> = { ms: 1, mil: 1, m: 60_000, h: 3_600_000 };

/** Undefined unless the server turned the call away for its rate. `waitMs` is how long it asks us to wait. */
export function refusalIn({ failed, text, status, retryAfter }: ServerResult): { waitMs?: number } | undefined {
  if (!failed) return undefined;
  const said = text.slice(0, MAX_READ_CHARS);
  const waitMs = headerWaitMs(retryAfter) ?? spokenWaitMs(said);
  if (waitMs !== undefined) return { waitMs: Math.min(Math.max(0, waitMs), MAX_WAIT_MS) };
  return status === TOO_MANY_REQUESTS || REFUSAL_WORDS.test(said) ? {} : undefined;
}

/** `Retry-After` holds seconds or a date. */
function headerWaitMs(value: string | undefined): number | undefined {
  if (!value?.trim()) return undefined;
  const ms = Number.isFinite(Number(value)) ? 1000 * Number(value) : Date.parse(value) - Date.now();
  return Number.isNaN(ms) ? undefined : ms;
}

function spokenWaitMs(text: string): number | undefined {
  const [, amount, unit = ""] = WAIT_WORDS.exec(text) ?? [];
  return amount === undefined ? undefined : Number(amount) * (UNIT_MS[unit.toLowerCase()] ?? 1000);
}
