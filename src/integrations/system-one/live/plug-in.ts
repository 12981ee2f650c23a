import { warn, warnOnce } from "../../../mcp/stderr.ts";
import type { PolicySource } from "../../../runtime/active-flow.ts";
import { dataLayout } from "../../../storage/files/home.ts";
import type { Options } from "../../proxy/options.ts";
import type { PlugIn } from "../../proxy/plug-in.ts";
import { AnswerCache } from "../model/cache.ts";
import { checkOmitted } from "../model/fields.ts";
import { Oracle } from "../model/oracle.ts";
import { EnforcingGate } from "./enforcing-gate.ts";
import { Histories } from "./history.ts";
import { Judge, type JudgeSetup } from "./judge.ts";
import { arbiterRanker } from "./ranker.ts";
import { WatchingGate } from "./watching-gate.ts";

/** The System-One model in the proxy: the arbiter that ranks lookups, and the judge of writes. */
export function systemOne(options: Options, policy: PolicySource, arbitrates: boolean): PlugIn {
  const { oracle: kind = "jev", oracleCache = dataLayout().oracleCache, oracleOmit = [] } = options;
  const cache = new AnswerCache(oracleCache, warnOnce);
  const oracle = new Oracle({ kind, cache, omit: checkOmitted(oracleOmit), warn: warnOnce });
  const histories = new Histories();
  const vouchedFor = (tool: string) => (policy.current.serve ?? policy.current.shadow)?.vouchesFor(tool) === true;
  return {
    sink: histories,
    ranker: arbitrates ? arbiterRanker(oracle, histories) : undefined,
    gate: options.confirmJudge && confirmationGate({ options, oracle, histories, vouchedFor }),
  };
}

function confirmationGate(setup: JudgeSetup): PlugIn["gate"] {
  const { confirmJudge, confirmLog, context, record } = setup.options;
  if (context === undefined) {
    warn("--confirm-judge cannot hear the conversation, so it can judge no write. Add --context FILE, or use hooks.");
  }
  if (confirmLog === undefined && record === undefined) {
    warn(`judged writes are logged in ${dataLayout().logsRoot}. Choose another place with --confirm-log FILE.`);
  }
  const ServerGate = confirmJudge === "enforce" ? EnforcingGate : WatchingGate;
  return (server, session) => new ServerGate(server, new Judge(setup, session));
}
