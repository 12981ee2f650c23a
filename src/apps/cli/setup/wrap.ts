import { Option } from "commander";
import { hookState } from "../../../host-config/hooks.ts";
import { parseFlag } from "../../../host-config/launch.ts";
import { dataLayout } from "../../../storage/files/home.ts";
import { StrettoError } from "../../../util/errors.ts";
import type { Reader } from "../../../util/flag.ts";
import { isPath } from "../../../workflows/inputs/flows.ts";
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
    "It edits your hosts' configs, after showing the change and asking, and keeps a backup. It exits with 1 if a server that you named had to be left alone.",
  )
  .addArgument(SERVERS_OPERAND)
  .optionsGroup(MODE_HEADING)
  .option("--unset <FLAG>", "take one of the proxy's flags away (repeatable)", flagNames)
  .addOption(new Option("--record-only", "stop using a flow").conflicts(["flow", "shadow", "holdout"]));

command.action(async (servers, flags) => {
  if (typeof flags.flow === "string" && !isPath(flags.flow, dataLayout()) && servers.length === 0) {
    const next = `If that is a server's name, put it first: ${commandLine("wrap", flags.flow, "--flow")}`;
    throw new StrettoError(`there is no flow file ${flags.flow}`, next);
  }
  const plan = await planWrap({ servers, host: flags.host, config: flags.config }, flags, dataLayout());
  await carryOut(plan, flags, () => adviceAfter(plan));
  const wasRefused = plan.files.some((file) => file.servers.some(({ outcome }) => outcome === "skipped"));
  if (wasRefused && servers.length > 0) process.exitCode = EXIT_FINDING;
});

async function adviceAfter({ files, layout }: WrapPlan): Promise<string[]> {
  const advice = new Set<string>();
  for (const { host, file, servers } of files) {
    if (!servers.some(({ outcome }) => outcome === "wrapped")) continue;
    advice.add(`Everything that wrapped servers are asked and answer is recorded in ${layout.logsRoot}.`);
    if (file.path !== host.userConfig() && host.projectConfig && file.path.endsWith(host.projectConfig)) {
      advice.add(`${file.path} now holds paths of this machine: if others share it, unwrap before you commit.`);
    }
    if (host.hooks && (await hookState(host, layout).catch(() => "absent")) !== "installed") {
      advice.add(`Flows save more when they see the conversation: \`stretto hook install --host ${host.id}\`.`);
    }
  }
  for (const { name, mode } of files.flatMap((file) => file.servers)) {
    const next = { record: ["status"], shadow: ["promote", name], serve: ["savings", name] };
    if (mode) advice.add(nextInWords("work as usual, then", commandLine(...next[mode])));
  }
  return [...advice];
}
