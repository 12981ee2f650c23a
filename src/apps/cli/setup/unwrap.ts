import { dataLayout } from "../../../storage/files/home.ts";
import type { Given } from "../../../util/flag.ts";
import { planUnwrap } from "../../../workflows/setup/plan.ts";
import type { Definition } from "../../terminal/command.ts";
import { CHANGE_FLAGS } from "../flags.ts";
import { carryOut } from "./carry-out.ts";
import { CONFIG_FLAGS, SERVERS_OPERAND } from "./flags.ts";

const FLAGS = { ...CONFIG_FLAGS, ...CHANGE_FLAGS };

export const command: Definition = {
  details: "It gives back the original bytes, and keeps what you have edited since.",
  operands: [SERVERS_OPERAND],
  flags: FLAGS,
  run,
};

async function run(servers: string[], flags: Given<typeof FLAGS>): Promise<void> {
  const layout = dataLayout();
  const plan = await planUnwrap({ servers, host: flags.host, config: flags.config }, layout);
  await carryOut(plan, flags, async () => [
    `Logs and flows stay in ${layout.home}, and hooks stay until \`stretto hook uninstall --host HOST\`.`,
  ]);
}
