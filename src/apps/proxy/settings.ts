import { dirname, join } from "node:path";
import { scrubCommand, scrubUrl } from "../../core/redact/credentials.ts";
import type { Options } from "../../integrations/proxy/options.ts";
import type { ProxySettings } from "../../integrations/proxy/session.ts";
import { warn, warnOnce } from "../../mcp/stderr.ts";
import type { PolicySource } from "../../runtime/active-flow.ts";
import { dataLayout } from "../../storage/files/home.ts";
import { StrettoError } from "../../util/errors.ts";

export interface Settings extends ProxySettings {
  /** Whether the System-One model may be asked, with our key. */
  asksModel: boolean;
}

/** Loads what the flags need, and nothing else. Throws a `StrettoError` if a file that they name will not do. */
export async function loadSettings(options: Options): Promise<Settings> {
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
  const intercepts = [options.policy, options.flow, options.confirmJudge].some((flag) => flag !== undefined);
  return intercepts ? { ...settings, ...(await loadInterceptor(options)) } : settings;
}

async function loadInterceptor(options: Options): Promise<Partial<Settings>> {
  const [{ PolicyWatcher }, { policyOfFlags }, { Interceptor }, { FlowLogWriter }, { restrictionsOnProxy }] =
    await Promise.all([
      import("../../storage/formats/policy-watcher.ts"),
      import("../../integrations/proxy/policy-flags.ts"),
      import("../../integrations/proxy/interceptor.ts"),
      import("../../storage/formats/flow-log-writer.ts"),
      import("../../host-rules/host-rules.ts"),
    ]);
  const policy = await PolicyWatcher.open(options.policy ?? policyOfFlags(options), warn);
  checkFlags(options, policy);
  const { serve, shadow } = policy.current;
  // The model's key must be kept from the server as it starts, so a later policy cannot switch the arbiter on.
  const arbitrates = serve?.decider === "arbiter" || shadow?.decider === "arbiter";
  const plugIn =
    arbitrates || options.confirmJudge
      ? (await import("../../integrations/system-one/live/plug-in.ts")).systemOne(options, policy, arbitrates)
      : undefined;
  // A host may keep STRETTO_HOME from us, but `wrap` puts both of these two levels below it.
  const ownFile = options.record ?? options.policy;
  const { registry } = dataLayout(ownFile && dirname(dirname(ownFile)));
  const restrictionsOf = restrictionsOnProxy({ argv: process.argv.slice(2), name: options.serverName, registry });
  const parts = { policy, followsFile: options.policy !== undefined, plugIn, restrictionsOf };
  return {
    policy,
    asksModel: plugIn !== undefined && options.oracle !== "replay",
    openInterceptor: (connection, server) => new Interceptor(connection, server, parts),
    openSinks(session) {
      const path = options.flowLog ?? (options.record && join(options.record, `${session}.flow.jsonl`));
      return [path ? new FlowLogWriter(path, session, warnOnce) : undefined, plugIn?.sink];
    },
  };
}

/** Refuses flags that the flow cannot follow, and says which will have no effect. */
function checkFlags(options: Options, { current }: PolicySource): void {
  if (options.flowDecider === "arbiter" && !(current.serve ?? current.shadow)?.flow.arbiter) {
    throw new StrettoError(
      `cannot use --flow-decider arbiter: ${options.flow} has no arbiter`,
      "Learn with --oracle, or use reach.",
    );
  }
  if (options.record !== undefined) return;
  if (current.holdout) warn("--flow-holdout measures nothing without --record");
  if (current.shadow && !options.flowLog) warn("--flow-shadow leaves no trace without --record or --flow-log");
}
