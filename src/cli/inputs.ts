// What every command that reads sessions shares: its flags, and what they stand for.
import { existsSync } from "node:fs";
import type { Command } from "commander";
import { StrettoError } from "../base/errors.ts";
import { byText, shellWord } from "../base/text.ts";
import type { Episode } from "../episode/episode.ts";
import type { Tool } from "../episode/tool.ts";
import { dataLayout } from "../store/home.ts";
import type { Session } from "../store/readers/sessions.ts";
import { warn } from "./output.ts";

export interface InputOptions {
  sessions?: string[];
  tools?: string;
  server?: string;
}

/** Adds `[NAME]`, `--sessions`, `--tools` and `--server`. The action gets `(name, options)`. */
export function withInputs(command: Command): Command {
  return command
    .argument("[NAME]", "a wrapped server, which stands for its sessions and its flow")
    .option("--sessions <PATH...>", "files or folders of session logs, transcripts, traces or benchmark results")
    .option("--tools <FILE>", "a tools/list result, where the sessions hold none")
    .option("--server <NAME>", "in transcripts that hold several MCP servers' calls, the server to read");
}

/** `--sessions`, or else the named server's logs. */
export function sessionPaths(name: string | undefined, { sessions }: InputOptions): string[] {
  if (sessions) return sessions;
  if (name === undefined) throw new StrettoError("no sessions were given", "Give a server's name or --sessions PATH.");
  const logs = dataLayout().logs(name);
  if (existsSync(logs)) return [logs];
  throw new StrettoError(
    `no sessions are recorded for "${name}": there is no ${logs}`,
    existsSync(name)
      ? `To read that path, give --sessions ${shellWord(name)}.`
      : "Run `stretto status` to see your servers, or give --sessions PATH.",
  );
}

/** `--flow`, or else the named server's flow: the first of the preferred kinds that exists. */
export function flowPath(
  name: string | undefined,
  { flow }: { flow?: string },
  prefer: ("candidate" | "flow")[] = ["candidate", "flow"],
): string {
  if (flow !== undefined) return flow;
  if (name === undefined) throw new StrettoError("no flow was given", "Give a server's name or --flow FILE.");
  const path = prefer.map((kind) => dataLayout()[kind](name)).find((path) => existsSync(path));
  if (path) return path;
  throw new StrettoError(`"${name}" has no flow yet`, `Run \`stretto learn ${name}\`, or give --flow FILE.`);
}

/**
 * Streams the sessions to `visit`, leaving out those in which nothing happened, and returns the tool list: that of
 * `--tools`, and the sessions' own for tools that it lacks. Finding no session at all is an error.
 */
export async function scanInputs(
  name: string | undefined,
  options: InputOptions,
  visit: (session: Session) => void | Promise<void>,
): Promise<Tool[]> {
  const paths = sessionPaths(name, options);
  const [{ readSessions }, { readToolsFile }, { ToolCatalog }, { serversIn }] = await Promise.all([
    import("../store/readers/sessions.ts"),
    import("../store/tools-file.ts"),
    import("../episode/tool-catalog.ts"),
    import("../store/readers/pick-server.ts"),
  ]);
  const catalog = new ToolCatalog(options.tools === undefined ? [] : await readToolsFile(options.tools));
  let found = 0;
  let used = 0;
  const servers = new Set<string>();
  for await (const session of readSessions(paths, { onWarning: warn, server: options.server })) {
    found++;
    catalog.add(session.episode);
    if (session.episode.steps.length === 0) continue;
    used++;
    for (const server of serversIn(session.episode)) servers.add(server);
    await visit(session);
  }
  if (found === 0) throw noSessions(paths, options);
  if (used === 0) warn(`the sessions in ${paths.join(", ")} hold no calls yet`);
  const names = [...servers].sort(byText);
  if (names.length > 0) {
    warn(
      `these sessions call MCP servers by name (${names.join(", ")}). A flow serves one: pick it with --server NAME.`,
    );
  }
  return catalog.tools();
}

function noSessions(paths: string[], { server }: InputOptions): StrettoError {
  const where = `in ${paths.join(", ")}`;
  return server === undefined
    ? new StrettoError(`found no sessions ${where}`, "Record some with `stretto wrap`, or check the path.")
    : new StrettoError(`found no calls to "${server}" ${where}`, "Run `stretto phase0` without --server to see names.");
}

/** All the sessions at once, with their tool list. */
export async function readInputs(
  name: string | undefined,
  options: InputOptions,
): Promise<{ episodes: Episode[]; tools: Tool[] }> {
  const episodes: Episode[] = [];
  const tools = await scanInputs(name, options, ({ episode }) => void episodes.push(episode));
  return { episodes, tools };
}
