import { dataLayout } from "../../../storage/files/home.ts";
import { planUnwrap } from "../../../workflows/setup/plan.ts";
import { commandWith } from "../../terminal/command.ts";
import { CHANGE_FLAGS } from "../shared/flags.ts";
import { carryOut } from "./carry-out.ts";
import { CONFIG_FLAGS, SERVERS_OPERAND } from "./flags.ts";

export const command = commandWith(CONFIG_FLAGS, CHANGE_FLAGS)
  .description("It gives back the original bytes, and keeps what you have edited since.")
  .addArgument(SERVERS_OPERAND);

command.action(async (servers, flags) => {
  const layout = dataLayout();
  const plan = await planUnwrap({ servers, host: flags.host, config: flags.config }, layout);
  await carryOut(plan, flags, async () => [
    `Logs and flows stay in ${layout.home}, and hooks stay until \`stretto hook uninstall --host HOST\`.`,
  ]);
});
