import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { Hooks } from "../../hosts/host.ts";
import { type Fields, fieldsOf, textOf } from "../../mcp/message.ts";
import { PRIVATE_FILE_MODE, PRIVATE_FOLDER_MODE } from "../../storage/files/atomic.ts";
import {
  CLAIM_LIFETIME_MS,
  type Claim,
  claimName,
  claimsFolder,
  conversationFile,
  conversationKey,
} from "../../storage/formats/hook-files.ts";
import { FORMAT_VERSIONS, newerNotice } from "../../util/format-versions.ts";

/** The proxy has copied what it needs into the session log long before. */
export const CONVERSATION_LIFETIME_HOURS = 24;
const MAX_MESSAGE_CHARS = 100_000;

/** Leaves in the context folder what one hook event tells of a conversation. Other events are ignored. */
export function recordEvent(hooks: Hooks, input: Fields, folder: string, hostPid: number): void {
  const name = textOf(input.hook_event_name) ?? "";
  const event = Object.hasOwn(hooks.events, name) ? hooks.events[name] : undefined;
  const session = textOf(input[hooks.sessionField]);
  if (!event || !session) return;
  const conversation = conversationKey(session, textOf(input.agent_id));
  const unix_ms = Date.now();
  const append = (line: object) =>
    appendFileSync(conversationFile(folder, conversation), `${JSON.stringify({ ...line, unix_ms })}\n`, {
      mode: PRIVATE_FILE_MODE,
    });
  mkdirSync(claimsFolder(folder), { recursive: true, mode: PRIVATE_FOLDER_MODE });

  if (event.kind === "call") {
    // Gemini CLI shortens long names in `tool_name`.
    const tool = textOf(fieldsOf(input.mcp_context).tool_name) ?? textOf(input.tool_name) ?? "";
    const claim: Claim = { stretto_call: FORMAT_VERSIONS.stretto_call, conversation, tool, unix_ms, host_pid: hostPid };
    const name = claimName.whole(argumentsOf(input), textOf(input.tool_use_id) ?? `${process.pid} ${unix_ms}`);
    const file = join(claimsFolder(folder), name);
    for (const own of withoutNewer([file])) writeFileSync(own, JSON.stringify(claim), { mode: PRIVATE_FILE_MODE });
  } else if (event.kind === "turn") {
    append({ event: "turn" });
  } else {
    const content = textOf(input[event.field]);
    if (content) append({ role: event.role, content: content.slice(0, MAX_MESSAGE_CHARS) });
    if (event.role === "user") removeExpired(folder, unix_ms);
  }
}

/** Cursor sends the arguments as JSON text. */
function argumentsOf({ tool_input }: Fields): Fields {
  return fieldsOf(typeof tool_input === "string" ? JSON.parse(tool_input || "{}") : tool_input);
}

function removeExpired(folder: string, nowMs: number): void {
  const older = (parent: string, ending: string, lifetimeMs: number) =>
    readdirSync(parent)
      .filter((name) => name.endsWith(ending))
      .map((name) => join(parent, name))
      .filter((path) => nowMs - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? nowMs) > lifetimeMs);
  const remove = (path: string) => rmSync(path, { force: true });
  older(folder, ".jsonl", CONVERSATION_LIFETIME_HOURS * 60 * 60_000).forEach(remove);
  withoutNewer(older(claimsFolder(folder), ".json", CLAIM_LIFETIME_MS)).forEach(remove);
}

/** The notes that are ours to replace or delete. Of those that a later release wrote, the first is named. */
function withoutNewer(notes: string[]): string[] {
  const notices = notes.map((path) =>
    existsSync(path) ? newerNotice(readFileSync(path, "utf8"), `the call note ${path}`) : undefined,
  );
  const first = notices.find(Boolean);
  if (first) console.warn(`stretto-hook: ${first}`);
  return notes.filter((_, index) => !notices[index]);
}
