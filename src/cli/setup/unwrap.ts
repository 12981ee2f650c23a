import { Command } from "commander";
import type { ConfigChoice } from "../../hosts/configs.ts";
import { dataLayout } from "../../store/home.ts";
import { jsonOption, withExamples } from "../options.ts";
import type { CarryOptions } from "./carry-out.ts";
import { withSelection, yesOption } from "./options.ts";

export function unwrapCommand(): Command {
  const command = withSelection(new Command("unwrap"))
    .description("Take the proxy out of your hosts' configs")
    .addOption(yesOption())
    .option("--dry-run", "show the change, and write nothing")
    .addOption(jsonOption())
    .action(run);
  return withExamples(command, "stretto unwrap", "stretto unwrap files --host cursor --yes");
}

async function run(servers: string[], options: ConfigChoice & CarryOptions): Promise<void> {
  const [{ planUnwrap }, { carryOut }] = await Promise.all([
    import("../../hosts/wrap/plan.ts"),
    import("./carry-out.ts"),
  ]);
  const layout = dataLayout();
  const plan = await planUnwrap({ servers, host: options.host, config: options.config }, layout);
  await carryOut(plan, options, async () => [
    `Logs and flows stay in ${layout.home}, and hooks stay until \`stretto hook uninstall --host HOST\`.`,
  ]);
}
