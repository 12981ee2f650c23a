import { Command, Option } from "commander";
import { shellWord } from "../../base/text.ts";
import type { ConfigChoice } from "../../hosts/configs.ts";
import { parseFlag } from "../../hosts/launch.ts";
import type { ModeChange } from "../../hosts/mode.ts";
import type { Plan } from "../../hosts/wrap/plan.ts";
import { dataLayout } from "../../store/home.ts";
import { jsonOption, withExamples } from "../options.ts";
import type { CarryOptions } from "./carry-out.ts";
import { withMode, withSelection, yesOption } from "./options.ts";

export function wrapCommand(): Command {
  const names = (text: string, earlier: string[] = []) => [...earlier, parseFlag(text).name];
  const command = withMode(withSelection(new Command("wrap")))
    .description("Put the proxy in front of the servers in your hosts' configs, or change their mode")
    .option("--unset <FLAG>", "take one of the proxy's flags away (repeatable)", names)
    .addOption(new Option("--record-only", "stop using a flow").conflicts(["flow", "shadow", "holdout"]))
    .addOption(yesOption())
    .option("--dry-run", "show the change, and write nothing")
    .addOption(jsonOption())
    .action(run);
  return withExamples(
    command,
    "stretto wrap",
    "stretto wrap files --flow --shadow",
    "stretto wrap files --flow --holdout 0.1 --set flow-threshold=0.4",
  );
}

async function run(servers: string[], options: ConfigChoice & ModeChange & CarryOptions): Promise<void> {
  const [{ planWrap }, { carryOut }] = await Promise.all([
    import("../../hosts/wrap/plan.ts"),
    import("./carry-out.ts"),
  ]);
  const plan = await planWrap({ servers, host: options.host, config: options.config }, options, dataLayout());
  await carryOut(plan, options, () => adviceAfter(plan));
  const wasRefused = plan.files.some((file) => file.servers.some(({ outcome }) => outcome === "skipped"));
  if (wasRefused && servers.length > 0) process.exitCode = 1;
}

async function adviceAfter({ files, layout }: Plan): Promise<string[]> {
  const { hookState } = await import("../../hosts/hooks/install.ts");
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
    const next = { record: "status", shadow: `promote ${shellWord(name)}`, serve: `savings ${shellWord(name)}` };
    if (mode) advice.add(`Next: work as usual, then run \`stretto ${next[mode]}\`.`);
  }
  return [...advice];
}
