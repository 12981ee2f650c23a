import { join } from "node:path";
import type { ConfigChoice } from "../../host-config/configs.ts";
import { ownProgram } from "../../host-config/launch.ts";
import { HOSTS } from "../../hosts/known.ts";
import { writeFileAtomically } from "../../storage/files/atomic.ts";
import type { DataLayout } from "../../storage/files/home.ts";
import { applyPlan } from "../../workflows/setup/apply.ts";
import { printConfig } from "../../workflows/setup/init.ts";
import { planWrap } from "../../workflows/setup/plan.ts";
import { runDemo } from "../demo/run.ts";
import { SHOP } from "../demo/session.ts";

/** Enough for promotion to judge a lookup, and for the saving to have an interval. */
const PLAN = { recorded: 12, shadow: 6, compared: 8 };
const HOLDOUT = 0.5;

/** Fills a data directory by running the demo. Its host's config is in there too, so the user's own stay untouched. */
export async function fillWithDemo(layout: DataLayout): Promise<ConfigChoice> {
  await runDemo(layout.home, PLAN);
  const host = HOSTS["claude-code"];
  const choice = { host: host.id, config: join(layout.home, ".mcp.json") };
  const server = { name: SHOP, command: ownProgram("stretto-demo-shop"), flow: layout.flow(SHOP), holdout: HOLDOUT };
  const { text, policies } = await printConfig(host, server, layout);
  await policies.apply();
  await writeFileAtomically(choice.config, text);
  await applyPlan(await planWrap({ ...choice, servers: [SHOP] }, {}, layout));
  return choice;
}
