import { join } from "node:path";
import { runDemo } from "../demo/run.ts";
import { SHOP } from "../demo/session.ts";
import type { ConfigChoice } from "../hosts/configs.ts";
import { printConfig } from "../hosts/init.ts";
import { HOSTS } from "../hosts/known.ts";
import { ownProgram } from "../hosts/launch.ts";
import { applyPlan } from "../hosts/wrap/apply.ts";
import { planWrap } from "../hosts/wrap/plan.ts";
import { writeFileAtomically } from "../store/atomic.ts";
import type { DataLayout } from "../store/home.ts";

/** Enough for promotion to judge a lookup, and for the saving to have an interval. */
const PLAN = { recorded: 12, shadow: 6, compared: 8 };
const HOLDOUT = 0.5;

/** Fills a data directory by running the demo. Its host's config is in there too, so the user's own stay untouched. */
export async function fillWithDemo(layout: DataLayout): Promise<ConfigChoice> {
  await runDemo(layout.home, PLAN);
  const host = HOSTS["claude-code"];
  const choice = { host: host.id, config: join(layout.home, ".mcp.json") };
  const server = { name: SHOP, command: ownProgram("stretto-demo-shop"), flow: layout.flow(SHOP), holdout: HOLDOUT };
  await writeFileAtomically(choice.config, (await printConfig(host, server, layout)).text);
  await applyPlan(await planWrap({ ...choice, servers: [SHOP] }, {}, layout));
  return choice;
}
