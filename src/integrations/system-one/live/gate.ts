import { dataLayout } from "../../../storage/files/home.ts";
import type { Gate } from "../../proxy/extensions.ts";
import type { Options } from "../../proxy/options.ts";
import { warn } from "../../proxy/stderr.ts";
import { EnforcingGate } from "./enforcing-gate.ts";
import { Judge, type JudgeSetup } from "./judge.ts";
import { openOracle } from "./open.ts";
import { WatchingGate } from "./watching-gate.ts";

/** Puts the confirmation judge in front of each session's server. */
export function confirmationGate(options: Options, vouchedFor: JudgeSetup["vouchedFor"]): Gate {
  const setup = { options, vouchedFor, oracle: openOracle(options) };
  const { confirmJudge, confirmLog, context, record } = options;
  if (context === undefined) {
    warn("--confirm-judge cannot hear the conversation, so it can judge no write. Add --context FILE, or use hooks.");
  }
  if (confirmLog === undefined && record === undefined) {
    warn(`judged writes are logged in ${dataLayout().logsRoot}. Choose another place with --confirm-log FILE.`);
  }
  const ServerGate = confirmJudge === "enforce" ? EnforcingGate : WatchingGate;
  return (server, session) => new ServerGate(server, new Judge(setup, session));
}
