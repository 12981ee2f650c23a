import { parseJson } from "../../core/json/json.ts";
import { REDACTED, scrubUrl, TOKEN_SHAPE } from "../../core/redact/credentials.ts";
import { toolOf } from "../../core/sessions/mcp.ts";
import type { Tool } from "../../core/sessions/tool.ts";
import type { Environment } from "../../hosts/host.ts";
import { spawnServer } from "../../mcp/child.ts";
import { connectClient } from "../../mcp/client.ts";
import { upstreamOpener } from "../../mcp/http/upstream.ts";
import type { Fields } from "../../mcp/message.ts";
import { FIRST_STATELESS_REVISION } from "../../mcp/revision.ts";
import { causeOf, StrettoError } from "../../util/errors.ts";

/** npx may first have to download the server. */
const DEFAULT_TIMEOUT_MS = 30_000;
const KEPT_STDERR_CHARS = 2000;
const SHOWN_STDERR_LINES = 6;

export type ServerAddress =
  | { command: string[]; env?: Environment; cwd?: string }
  | { upstream: string /** Each as `NAME=ENV_VAR`. */; headers?: string[] /** A variable's name. */; bearer?: string };

export interface Inspection {
  revision: string;
  /** True when the server refused `initialize`, and speaks only the revisions that have none. */
  statelessOnly: boolean;
  tools: Tool[];
  /** The tools with all that the server says of them. */
  listed: Fields[];
}

/** Starts or reaches a server, lists its tools and lets it go. */
export async function inspectServer(address: ServerAddress, timeoutMs = DEFAULT_TIMEOUT_MS): Promise<Inspection> {
  let stderr = "";
  const keep = (chunk: Buffer) => {
    stderr = (stderr + chunk.toString()).slice(-KEPT_STDERR_CHARS);
  };
  const server =
    "command" in address
      ? spawnServer(address.command, { env: address.env, cwd: address.cwd, stderr: keep })
      : upstreamOpener(parseUrl(address.upstream), address.headers ?? [], { bearer: address.bearer })();
  try {
    const { revision, listTools } = await connectClient(server, timeoutMs);
    const listed = await listTools();
    const tools = listed.flatMap((tool) => toolOf(parseJson(JSON.stringify(tool))) ?? []);
    return { revision, statelessOnly: revision === FIRST_STATELESS_REVISION, listed, tools };
  } catch (error) {
    await server.close();
    const cause = causeOf(error).replace(/\.$/, "");
    const lines = stderr.replace(new RegExp(TOKEN_SHAPE, "g"), REDACTED).split(/\r?\n/);
    const isWorthShowing = (line: string) => /\w/.test(line) && !/^\s+at /.test(line) && !line.includes(cause);
    const said = lines
      .filter(isWorthShowing)
      .slice(-SHOWN_STDERR_LINES)
      .map((line) => `\n  ${line}`);
    const next = "command" in address ? "Check its command." : `Check ${scrubUrl(address.upstream)}.`;
    const problem = `cannot list the server's tools: ${cause}`;
    throw new StrettoError(problem, said.length > 0 ? `It said:${said.join("")}` : next);
  } finally {
    await server.close();
  }
}

export function parseUrl(url: string): URL {
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return new URL(url);
  throw new StrettoError(`cannot use ${scrubUrl(url)}: a URL must start with http:// or https://`, "Write it in full.");
}
