// What every command that reads sessions shares: its flags, and what they stand for.

import { existsSync } from "node:fs";
import { Argument } from "commander";
import type { Episode } from "../../../core/sessions/episode.ts";
import type { Tool } from "../../../core/sessions/tool.ts";
import { ToolCatalog } from "../../../core/sessions/tool-catalog.ts";
import { dataLayout } from "../../../storage/files/home.ts";
import { readToolsFile } from "../../../storage/formats/tools-file.ts";
import { serversIn } from "../../../storage/importers/pick-server.ts";
import { readSessions, type SourcedEpisode } from "../../../storage/importers/sessions.ts";
import { StrettoError } from "../../../util/errors.ts";
import { text } from "../../../util/flag.ts";
import { byText, shellWord } from "../../../util/text.ts";
import { commandWith, type FlagsOf } from "../../terminal/command.ts";
import { showProgress, warn } from "../../terminal/output.ts";
import { path, paths as pathList } from "./flags.ts";
import { didYouMean } from "./server-name.ts";

export const SERVER_OPERAND = new Argument("[NAME]", "a wrapped server, which stands for its sessions and its flow");

export const INPUT_FLAGS = commandWith()
  .option(
    "--sessions <PATH...>",
    "files or folders of session logs, transcripts, traces or benchmark results",
    pathList,
  )
  .option("--tools <FILE>", "a tools/list result, where the sessions hold none", path)
  .option("--server <NAME>", "in transcripts that hold several MCP servers' calls, the server to read", text);

export type InputFlags = FlagsOf<typeof INPUT_FLAGS>;

/** `--sessions`, or else the named server's logs. */
export function sessionPaths(name: string | undefined, { sessions }: InputFlags): string[] {
  if (sessions) return sessions;
  if (name === undefined) throw new StrettoError("no sessions were given", "Give a server's name or --sessions PATH.");
  const logs = dataLayout().logs(name);
  if (existsSync(logs)) return [logs];
  throw new StrettoError(`no sessions are recorded for "${name}": there is no ${logs}`, insteadOf(name));
}

function insteadOf(name: string): string {
  if (existsSync(name)) return `To read that path, give --sessions ${shellWord(name)}.`;
  return didYouMean(name) ?? "Run `stretto status` to see your servers, or give --sessions PATH.";
}

/**
 * Streams the sessions to `visit`, leaving out those in which nothing happened, and returns the tool list: that of
 * `--tools`, and the sessions' own for tools that it lacks. Finding no session at all is an error.
 */
export async function scanInputs(
  name: string | undefined,
  flags: InputFlags,
  visit: (session: SourcedEpisode) => void | Promise<void>,
): Promise<Tool[]> {
  const paths = sessionPaths(name, flags);
  const catalog = new ToolCatalog(flags.tools === undefined ? [] : await readToolsFile(flags.tools));
  let found = 0;
  let used = 0;
  const servers = new Set<string>();
  for await (const session of readSessions(paths, { onWarning: warn, server: flags.server })) {
    showProgress("Reading sessions", ++found);
    catalog.add(session.episode);
    if (session.episode.steps.length === 0) continue;
    used++;
    for (const server of serversIn(session.episode)) servers.add(server);
    await visit(session);
  }
  if (found === 0) throw noSessions(paths, flags);
  if (used === 0) warn(`the sessions in ${paths.join(", ")} hold no calls yet`);
  const names = [...servers].sort(byText);
  if (names.length > 0) {
    warn(
      `these sessions call MCP servers by name (${names.join(", ")}). A flow serves one: pick it with --server NAME.`,
    );
  }
  return catalog.tools();
}

function noSessions(paths: string[], { server }: InputFlags): StrettoError {
  const where = `in ${paths.join(", ")}`;
  return server === undefined
    ? new StrettoError(`found no sessions ${where}`, "Record some with `stretto wrap`, or check the path.")
    : new StrettoError(`found no calls to "${server}" ${where}`, "Run `stretto phase0` without --server to see names.");
}

/** All the sessions at once, with their tool list. */
export async function readInputs(
  name: string | undefined,
  flags: InputFlags,
): Promise<{ episodes: Episode[]; tools: Tool[] }> {
  const episodes: Episode[] = [];
  const tools = await scanInputs(name, flags, ({ episode }) => void episodes.push(episode));
  return { episodes, tools };
}
