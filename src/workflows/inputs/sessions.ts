// Which sessions a workflow reads, from paths or a server's name.
import { existsSync, readdirSync, statSync } from "node:fs";
import type { DataLayout } from "../../storage/files/home.ts";
import { readToolsFile } from "../../storage/formats/tools-file.ts";
import { serversIn } from "../../storage/importers/pick-server.ts";
import { importSessions } from "../../storage/importers/sessions.ts";
import { allEpisodes, type SessionStore, streamedStore } from "../../storage/sessions/store.ts";
import { StrettoError } from "../../util/errors.ts";
import { closest } from "../../util/spelling.ts";
import { byText, shellWord } from "../../util/text.ts";

/** How a workflow tells its caller what is happening. No workflow prints. */
export interface Listener {
  onWarning(text: string): void;
  onNote?(text: string): void;
  onProgress?(doing: string, done: number, total?: number): void;
}

export interface ServerInput {
  layout: DataLayout;
  /** A wrapped server, which stands for its sessions, its flows and its policy. */
  name?: string;
}

export interface SessionInput extends ServerInput, Listener {
  /** Files and folders to read in place of the server's logs. */
  sessions?: string[];
  /** A file with a tool list, which overrides the sessions' own. */
  tools?: string;
  /** In transcripts that hold several MCP servers' calls, the server to read. */
  server?: string;
}

export function sessionPaths({ layout, name, sessions }: ServerInput & { sessions?: string[] }): string[] {
  if (sessions) return sessions;
  if (name === undefined) throw new StrettoError("no sessions were given", "Give a server's name or --sessions PATH.");
  const logs = layout.logs(name);
  if (existsSync(logs)) return [logs];
  const next = existsSync(name)
    ? `To read that path, give --sessions ${shellWord(name)}.`
    : (didYouMean(name, layout) ?? "Run `stretto status` to see your servers, or give --sessions PATH.");
  throw new StrettoError(`no sessions are recorded for "${name}": there is no ${logs}`, next);
}

/** Suggests a recorded server whose name is spelled nearly the same. */
export function didYouMean(name: string, { logsRoot }: DataLayout): string | undefined {
  const recorded = statSync(logsRoot, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(logsRoot) : [];
  const near = recorded.includes(name) ? undefined : closest(name, recorded);
  return near && `Did you mean ${near}?`;
}

/** The store that the input names. Its queries fail if it holds no session at all. */
export async function openSessions(input: SessionInput): Promise<SessionStore> {
  const paths = sessionPaths(input);
  const tools = input.tools === undefined ? [] : await readToolsFile(input.tools);
  return streamedStore(() => checkedSessions(paths, input), tools);
}

export async function readEpisodes(input: SessionInput) {
  return allEpisodes(await openSessions(input));
}

async function* checkedSessions(paths: string[], { server, onWarning, onProgress }: SessionInput) {
  let found = 0;
  let isIdle = true;
  const servers = new Set<string>();
  for await (const session of importSessions(paths, { onWarning, server })) {
    found++;
    onProgress?.("Reading sessions", found);
    isIdle &&= session.episode.steps.length === 0;
    for (const name of serversIn(session.episode)) servers.add(name);
    yield session;
  }
  const where = `in ${paths.join(", ")}`;
  if (found === 0) {
    throw server === undefined
      ? new StrettoError(`found no sessions ${where}`, "Record some with `stretto wrap`, or check the path.")
      : new StrettoError(
          `found no calls to "${server}" ${where}`,
          "Run `stretto phase0` without --server to see names.",
        );
  }
  if (isIdle) onWarning(`the sessions ${where} hold no calls yet`);
  if (servers.size === 0) return;
  const names = [...servers].sort(byText).join(", ");
  onWarning(`these sessions call MCP servers by name (${names}). A flow serves one: pick it with --server NAME.`);
}

/** A callback that reports one more step of `doing` each time it is called. */
export function stepCounter({ onProgress }: Listener, doing: string, total?: number): () => void {
  let done = 0;
  return () => onProgress?.(doing, ++done, total);
}
