// Loaded only when a flag asks for lookups or the judge, so that recording starts sooner.
import { dirname, join } from "node:path";
import { starterUnder } from "../../integrations/auto/starter.ts";
import { HookListener } from "../../integrations/proxy/hook-listener.ts";
import { Interceptor, type InterceptorParts } from "../../integrations/proxy/interceptor.ts";
import { type Options, shownPlace } from "../../integrations/proxy/options.ts";
import { policyOfFlags } from "../../integrations/proxy/policy-flags.ts";
import type { ProxySettings } from "../../integrations/proxy/session.ts";
import { noticesBySocket, noticesInProcess } from "../../integrations/siblings/write-notices.ts";
import { warn, warnOnce } from "../../mcp/stderr.ts";
import { ProxySocket } from "../../proxy-sockets/sockets.ts";
import type { PolicySource } from "../../runtime/active-flow.ts";
import { KnownLimits, ServerLoad } from "../../runtime/pacing/server-load.ts";
import { dataLayout, isWebAddress } from "../../storage/files/home.ts";
import { SESSION_PLACEHOLDER } from "../../storage/formats/context-file.ts";
import { FlowLogWriter } from "../../storage/formats/flow-log-writer.ts";
import { PolicyWatcher, type Prepare } from "../../storage/formats/policy-watcher.ts";
import { causeOf, StrettoError } from "../../util/errors.ts";
import type { FlowParts } from "./flow-parts.ts";

const DEFAULT_POLL_SECONDS = 30;

export async function lookupSettings(options: Options, serverCommand: string[]): Promise<Partial<ProxySettings>> {
  let forFlows: FlowParts | undefined;
  let openSiblings: InterceptorParts["openSiblings"];
  const { context, listen, serverName, domain } = options;
  const server = serverName ?? domain;
  const isHooked = listen === undefined && context?.includes(SESSION_PLACEHOLDER);
  const socket = new ProxySocket(() => (isHooked && context ? dirname(context) : dataLayout().context));
  const failed = (error: unknown) => warnOnce(`cannot hear of other servers' writes: ${causeOf(error)}.`);
  const notices = listen === undefined ? noticesBySocket(socket, failed) : noticesInProcess;
  const prepare: Prepare = async (flow, { holdout }) => {
    forFlows ??= (await import("./flow-parts.ts")).flowParts(options, serverCommand);
    // Siblings also agree on the draw of a conversation that has no unique name.
    const drawsTogether = holdout && options.record && listen === undefined && process.platform !== "win32";
    if (server === undefined || !(flow.servers || drawsTogether)) return;
    openSiblings ??= (await import("./sibling-parts.ts")).siblingOpener(options, server, socket, notices);
  };
  const source = options.policy ?? policyOfFlags(options);
  const isRemote = isWebAddress(options.policy ?? options.flow ?? "");
  const remote = isRemote ? await import("../../storage/formats/remote-policy.ts") : undefined;
  const policy: PolicySource = remote
    ? await remote.RemotePolicy.open(source, { warn, prepare, server }, (options.poll ?? DEFAULT_POLL_SECONDS) * 1000)
    : await PolicyWatcher.open(source, warn, prepare, server);
  checkFlags(options, policy);
  const { serve, shadow } = policy.current;
  // The model's key must be kept from the server as it starts, so a later policy cannot switch the arbiter on.
  const hasArbiter = serve?.decider === "arbiter" || shadow?.decider === "arbiter";
  // An arbiter sends conversations to a third party, which a file from elsewhere must not decide.
  const arbitrates = hasArbiter && (!isRemote || options.oracle !== undefined || options.flowDecider === "arbiter");
  if (hasArbiter && !arbitrates) warn("the arbiter of a flow from a URL is not asked. Add --oracle jev to allow that.");
  const plugIn =
    arbitrates || options.confirmJudge
      ? (await import("../../integrations/system-one/live/plug-in.ts")).systemOne(options, policy, arbitrates)
      : undefined;
  const limits = new KnownLimits({
    readIfChanged: () => forFlows?.limits.readIfChanged(),
    write: (known) => forFlows?.limits.write(known),
  });
  // Under --listen, each session of a command has a process of its own, though they all spend one quota.
  const upstreamLoad = options.upstream === undefined ? undefined : new ServerLoad(limits);
  const restrictionsOf: InterceptorParts["restrictionsOf"] = (host, agent) => forFlows?.restrictionsOf(host, agent);
  const parts: Omit<InterceptorParts, "load"> = {
    policy,
    followsFile: options.policy !== undefined || isRemote,
    plugIn,
    restrictionsOf,
    postWrite: (write) => notices.post({ ...write, server: server ?? "" }),
    openSiblings: (connection, hooks) => openSiblings?.(connection, hooks),
  };
  const hookParts = { socket, server: server ?? "", policy };
  const starter = starterUnder(options, policy, warnOnce);
  return {
    policy,
    openHookListener: isHooked ? (connection) => new HookListener(connection, hookParts) : undefined,
    asksModel: plugIn !== undefined && options.oracle !== "replay",
    openInterceptor: (connection, server) =>
      new Interceptor(connection, server, { ...parts, load: upstreamLoad ?? new ServerLoad(limits) }),
    openSinks(session) {
      const path = options.flowLog ?? (options.record && join(options.record, `${session}.flow.jsonl`));
      return [path ? new FlowLogWriter(path, session, warnOnce) : undefined, plugIn?.sink, starter?.sinkFor(session)];
    },
  };
}

/** Refuses flags that the flow cannot follow, and says which will have no effect. */
function checkFlags(options: Options, { current }: PolicySource): void {
  if (options.flowDecider === "arbiter" && !(current.serve ?? current.shadow)?.flow.arbiter) {
    throw new StrettoError(
      `cannot use --flow-decider arbiter: ${shownPlace(options.flow)} has no arbiter`,
      "Learn with --oracle, or use reach.",
    );
  }
  if (options.record !== undefined || options.exportSessions) return;
  if (current.holdout) warn("--flow-holdout measures nothing without --record");
  if (current.shadow && !options.flowLog) warn("--flow-shadow leaves no trace without --record or --flow-log");
}
