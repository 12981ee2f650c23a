import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isJsonObject, stringifyJson, tryParseJson } from "../../core/json/json.ts";
import type { Call } from "../../core/sessions/episode.ts";
import { FORMAT_VERSIONS, newerNotice } from "../../util/format-versions.ts";
import { RecentMap } from "../../util/recent-map.ts";
import { CLAIM_LIFETIME_MS, type Claim, claimName, claimsFolder } from "./hook-files.ts";

type FoundClaim = Claim & { file: string };

/** Where Claude Code and Codex put the id that their hooks call `tool_use_id`. */
const CALL_ID_KEYS = ["claudecode/toolUseId", "callId"];
const MAX_SUBAGENTS = 256;

/** Joins the calls on one connection to the conversations that the host's hooks saw make them. */
export class HookJoin {
  readonly #folder: string;
  readonly #warn: (text: string) => void;
  #lastJoined: string | undefined;
  #hasMetNewer = false;
  readonly #agents = new RecentMap<string, string>(MAX_SUBAGENTS);

  /** `warn` hears of the first note that a later release's hook wrote. */
  constructor(contextFolder: string, warn: (text: string) => void = console.warn) {
    this.#folder = claimsFolder(contextFolder);
    this.#warn = warn;
  }

  /**
   * The key of the conversation that makes this call, or undefined when no hook has told us. Never throws.
   * Without `mayFollowOn` the last call tells nothing of this one, as when several hosts share the connection.
   */
  conversationOf(call: Call, meta: unknown, mayFollowOn = true): string | undefined {
    const last = mayFollowOn ? this.#lastJoined : undefined;
    try {
      if (!existsSync(this.#folder)) return undefined;
      const id = isJsonObject(meta) ? CALL_ID_KEYS.map((key) => meta[key]).find(isText) : undefined;
      const names = readdirSync(this.#folder);
      const end = id === undefined ? undefined : claimName.end(id);
      const byId = end ? this.#read(names.filter((name) => name.endsWith(end))) : [];
      const found = byId[0] ?? choose(this.#sameCall(call, names), last);
      // A host that gives no ids says nothing else on the wire, so its call is best taken to go on from the last one.
      if (!found) return id === undefined ? last : undefined;
      rmSync(found.file, { force: true });
      if (mayFollowOn) this.#lastJoined = found.conversation;
      if (isText(found.agent)) this.#agents.set(found.conversation, found.agent);
      return found.conversation;
    } catch {
      return undefined;
    }
  }

  /** The kind of subagent that a joined conversation is. */
  agentOf(conversation: string): string | undefined {
    return this.#agents.get(conversation);
  }

  #sameCall(call: Call, names: string[]): FoundClaim[] {
    // The hook reads numbers as doubles.
    const start = claimName.start(JSON.parse(stringifyJson(call.args)));
    const claims = this.#read(names.filter((name) => name.startsWith(start)));
    return claims.filter((claim) => lettersOf(claim.tool).endsWith(lettersOf(call.tool)));
  }

  #read(names: string[]): FoundClaim[] {
    return names.flatMap((name) => {
      const file = join(this.#folder, name);
      const text = readFileSync(file, "utf8");
      const notice = this.#hasMetNewer ? undefined : newerNotice(text, `the call note ${file}`);
      if (notice) this.#warn(`${notice} Until then, calls go on without their conversation.`);
      this.#hasMetNewer ||= notice !== undefined;
      const claim: unknown = tryParseJson(text);
      return isClaim(claim) && Date.now() - claim.unix_ms < CLAIM_LIFETIME_MS ? [{ ...claim, file }] : [];
    });
  }
}

/** Two windows can make the same call at once. Joining neither is better than logging the other's words. */
function choose(claims: FoundClaim[], last: string | undefined): FoundClaim | undefined {
  const fromOurHost = claims.filter((claim) => claim.host_pid === process.ppid);
  const likely = fromOurHost.length > 0 ? fromOurHost : claims;
  if (likely.every((claim) => claim.conversation === likely[0]?.conversation)) return likely[0];
  return likely.find((claim) => claim.conversation === last);
}

function isClaim(value: unknown): value is Claim {
  if (!isJsonObject(value) || value.stretto_call !== FORMAT_VERSIONS.stretto_call) return false;
  const { conversation, tool, unix_ms } = value;
  return isText(conversation) && /^\w[\w.-]*$/.test(conversation) && isText(tool) && typeof unix_ms === "number";
}

const isText = (value: unknown) => typeof value === "string";

/** Hosts replace the punctuation in a tool's name. */
function lettersOf(name: string): string {
  return name.replace(/[^\p{L}\d]/gu, "");
}
