import { Option } from "commander";
import { parseFlag } from "../../../host-config/launch.ts";
import { dataLayout } from "../../../storage/files/home.ts";
import { StrettoError } from "../../../util/errors.ts";
import type { Reader } from "../../../util/flag.ts";
import { isPath } from "../../../workflows/inputs/flows.ts";
import { adviceAfterWrapping } from "../../../workflows/setup/apply.ts";
import { planWrap, type WrapPlan } from "../../../workflows/setup/plan.ts";
import { commandLine, nextInWords } from "../../reports/next.ts";
import { commandWith } from "../../terminal/command.ts";
import { EXIT_FINDING } from "../../terminal/exit.ts";
import { CHANGE_FLAGS } from "../shared/flags.ts";
import { carryOut } from "./carry-out.ts";
import { CONFIG_FLAGS, MODE_FLAGS, MODE_HEADING, SERVERS_OPERAND } from "./flags.ts";

const flagNames: Reader<string[]> = (text, earlier = []) => [...earlier, parseFlag(text).name];

export const command = commandWith(CONFIG_FLAGS, CHANGE_FLAGS, MODE_FLAGS)
  .description(
    "It shows the change and asks first. It edits a host's config once, with a backup; after that a change of mode goes to the server's policy file, and needs no restart. It exits with 1 if a server that you named had to be left alone.",
  )
  .addArgument(SERVERS_OPERAND)
  .optionsGroup(MODE_HEADING)
  .option("--keep-serving", "with --flow and --shadow, go on serving the flow in use beside the new one")
  .option("--unset <FLAG>", "take one of the proxy's flags away (repeatable)", flagNames)
  .addOption(new Option("--record-only", "stop using a flow").conflicts(["flow", "shadow", "holdout"]));

command.action(async (servers, flags) => {
  if (typeof flags.flow === "string" && !isPath(flags.flow, dataLayout()) && servers.length === 0) {
    const next = `If that is a server's name, put it first: ${commandLine("wrap", flags.flow, "--flow")}`;
    throw new StrettoError(`there is no flow file ${flags.flow}`, next);
  }
  const plan = await planWrap({ servers, host: flags.host, config: flags.config }, flags, dataLayout());
  await carryOut(plan, flags, async () => [...(await adviceAfterWrapping(plan)), ...nextSteps(plan)]);
  const wasRefused = plan.files.some((file) => file.servers.some(({ outcome }) => outcome === "skipped"));
  if (wasRefused && servers.length > 0) process.exitCode = EXIT_FINDING;
});

function nextSteps({ files, policies }: WrapPlan): string[] {
  const steps = [...files.flatMap((file) => file.servers), ...policies.changed].flatMap(({ name, mode }) => {
    const next = { record: ["status"], shadow: ["promote", name], serve: ["savings", name] };
    return mode ? nextInWords("work as usual, then", commandLine(...next[mode])) : [];
  });
  return [...new Set(steps)];
}
