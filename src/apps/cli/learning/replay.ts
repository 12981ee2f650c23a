import { FLAGS as PROXY } from "../../../integrations/proxy/flags.ts";
import { runReplay } from "../../../workflows/replay.ts";
import { inputOf } from "../../reports/input.ts";
import { printReplay } from "../../reports/replay.ts";
import { commandWith, proxyOption } from "../../terminal/command.ts";
import { JSON_FLAG, path } from "../shared/flags.ts";
import { flowFlag } from "../shared/flows.ts";
import { INPUT_FLAGS, SERVER_OPERAND } from "../shared/inputs.ts";
import { limitsOf, POLICY_FLAGS, POLICY_HEADING } from "../shared/policy-flags.ts";
import { oracleFlags } from "../system-one/flags.ts";

export const command = commandWith(INPUT_FLAGS, JSON_FLAG, POLICY_FLAGS, oracleFlags("decide by the flow's arbiter"))
  .addArgument(SERVER_OPERAND)
  .addOption(flowFlag("candidate"))
  .option("--html <FILE>", "also write the report as one page with plots", path)
  .addOption(
    proxyOption("--flow-decider <arbiter|reach|habit>", {
      ...PROXY.flowDecider,
      about: "what gives each lookup its chance (default: reach, which asks no model)",
    }).helpGroup(POLICY_HEADING),
  );

command.action(async (name, flags) => {
  const input = { ...inputOf(name, flags), limits: limitsOf(flags), decider: flags.flowDecider };
  printReplay(await runReplay(input), flags);
});
