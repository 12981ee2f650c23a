import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import type { Call } from "../episode/episode.ts";
import { isJsonObject, tryParseJson } from "../episode/json.ts";
import { PRIVATE_FILE_MODE } from "./atomic.ts";
import { CLAIM_LIFETIME_MS, type Claim, claimsByArguments, claimsById, claimsFolder } from "./hook-files.ts";

/** Where Claude Code and Codex put the id that their hooks call `tool_use_id`. */
const CALL_ID_KEYS = ["claudecode/toolUseId", "callId"];

/** Joins the calls on one connection to the conversations that the host's hooks saw make them. */
export class HookJoin {
  readonly #folder: string;
  #lastJoined: string | undefined;

  constructor(contextFolder: string) {
    this.#folder = contextFolder;
  }

  /** The key of the conversation that makes this call, or undefined when no hook has told us. Never throws. */
  conversationOf(call: Call, meta: unknown): string | undefined {
    try {
      if (!existsSync(claimsFolder(this.#folder))) return undefined;
      const id = isJsonObject(meta) ? CALL_ID_KEYS.map((key) => meta[key]).find(isText) : undefined;
      if (id !== undefined) return this.#take(claimsById(this.#folder, id), () => true);
      const isThisTool = (claim: Claim) => lettersOf(claim.tool).endsWith(lettersOf(call.tool));
      // These hosts say nothing on the wire, so an unclaimed call is best taken to go on from the last one.
      return this.#take(claimsByArguments(this.#folder, call.args), isThisTool) ?? this.#lastJoined;
    } catch {
      return undefined;
    }
  }

  #take(file: string, fits: (claim: Claim) => boolean): string | undefined {
    const claims = readClaims(file);
    const claim = this.#choose(claims.filter(fits));
    if (!claim) return undefined;
    const others = claims.filter((other) => other !== claim).map((other) => `${JSON.stringify(other)}\n`);
    if (others.length > 0) writeFileSync(file, others.join(""), { mode: PRIVATE_FILE_MODE });
    else rmSync(file, { force: true });
    this.#lastJoined = claim.conversation;
    return claim.conversation;
  }

  /** Two windows can make the same call at once. Joining neither is better than logging the other's words. */
  #choose(claims: Claim[]): Claim | undefined {
    const fromOurHost = claims.filter((claim) => claim.parent_pid === process.ppid);
    const likely = fromOurHost.length > 0 ? fromOurHost : claims;
    if (likely.every((claim) => claim.conversation === likely[0]?.conversation)) return likely[0];
    return likely.find((claim) => claim.conversation === this.#lastJoined);
  }
}

/**
 * Drops the lines that an earlier run of the proxy has logged, as in a resumed session. A last prompt that has no
 * reply yet stays, because a host may take the prompt before it has started its servers.
 */
export function sinceStart<Line extends { role?: unknown; unix_ms?: unknown }>(
  lines: Line[],
  startedUnixMs: number,
): Line[] {
  const isOld = (line: Line) => typeof line.unix_ms === "number" && line.unix_ms < startedUnixMs;
  const lastSaid = lines.findLast((line) => isOld(line) && line.role !== undefined);
  return lines.filter((line) => !isOld(line) || (line === lastSaid && line.role === "user"));
}

function readClaims(file: string): Claim[] {
  if (!existsSync(file)) return [];
  const lines: unknown[] = readFileSync(file, "utf8").split("\n").map(tryParseJson);
  return lines.filter(isClaim).filter((claim) => Date.now() - claim.unix_ms < CLAIM_LIFETIME_MS);
}

function isClaim(value: unknown): value is Claim {
  if (!isJsonObject(value)) return false;
  const { conversation, tool, unix_ms } = value;
  return isText(conversation) && /^\w[\w.-]*$/.test(conversation) && isText(tool) && typeof unix_ms === "number";
}

function isText(value: unknown): value is string {
  return typeof value === "string";
}

/** Hosts replace the punctuation in a tool's name. */
function lettersOf(name: string): string {
  return name.replace(/[^\p{L}\d]/gu, "");
}
