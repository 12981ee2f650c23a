import type { Flow } from "../../core/flows/format.ts";
import { scrubCommand, scrubUrl } from "../../core/redact/credentials.ts";
import type { Assistant } from "../../integrations/proxy/assist/assistant.ts";
import type { ContextSource } from "../../integrations/proxy/conversations.ts";
import type { Options } from "../../integrations/proxy/options.ts";
import type { ProxySession } from "../../integrations/proxy/session.ts";
import { warn } from "../../integrations/proxy/stderr.ts";
import type { Side } from "../../mcp/side.ts";

/** What all the sessions of one process share. */
export interface Settings {
  options: Options;
  /** For the log's header, without credentials. */
  serverCommand: string[];
  /** The session that started this process, where the host says so. */
  hostSession?: string;
  /** Whether the System-One model may be asked, with our key. */
  asksModel: boolean;
  openContext?(startedUnixMs: number, hostSession: string | undefined): ContextSource;
  openAssistant?(session: ProxySession, server: Side): Assistant;
}

/**
 * Loads what the flags need, and nothing else. Throws a `StrettoError` if a file that they name will not do.
 * A `flow` that is given stands in for the file that `options.flow` names.
 */
export async function loadSettings(options: Options, flow?: Flow): Promise<Settings> {
  const { upstream, command, context, listen } = options;
  const hostSession = (listen === undefined && process.env.CLAUDE_CODE_SESSION_ID) || undefined;
  const serverCommand = upstream === undefined ? scrubCommand(command) : [scrubUrl(upstream)];
  const settings: Settings = { options, serverCommand, hostSession, asksModel: false };
  if (context !== undefined) {
    const { ContextFiles } = await import("../../integrations/proxy/context-files.ts");
    const { SESSION_PLACEHOLDER } = await import("../../storage/formats/context-file.ts");
    if (listen !== undefined && !context.includes(SESSION_PLACEHOLDER)) {
      warn(
        `every session will read the same --context file. Put ${SESSION_PLACEHOLDER} in its path to keep them apart.`,
      );
    }
    settings.openContext = (startedUnixMs, session) => new ContextFiles(context, startedUnixMs, session);
  }
  if (options.flow !== undefined || options.confirmJudge !== undefined) {
    const { loadAssistant } = await import("../../integrations/proxy/assist/load.ts");
    return { ...settings, ...(await loadAssistant(options, flow)) };
  }
  return settings;
}
