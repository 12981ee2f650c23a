import { toolsLookedUp } from "../../../core/flows/bindings.ts";
import { StrettoError } from "../../../util/errors.ts";
import { closest } from "../../../util/spelling.ts";
import type { Rescorer } from "../extensions.ts";
import type { Options } from "../options.ts";
import { warn } from "../stderr.ts";
import type { ServedFlow } from "./served-flow.ts";

/** What the sessions of a serving process share. */
export interface ServingSetup {
  options: Options;
  flow: ServedFlow;
  decider: NonNullable<Options["flowDecider"]>;
  rescorer?: Rescorer;
}

/** Checks the flags against the flow, and says what in them will have no effect. */
export function servingSetup(options: Options, flow: ServedFlow): ServingSetup {
  const { arbiter } = flow.current;
  const decider = options.flowDecider ?? (arbiter ? "arbiter" : "reach");
  if (decider === "arbiter" && !arbiter) {
    throw new StrettoError(
      `cannot use --flow-decider arbiter: ${options.flow} has no arbiter`,
      "Learn with --oracle, or use reach.",
    );
  }
  const tools = toolsLookedUp(flow.current);
  if (tools.length === 0) warn(`${options.flow} holds no lookups, so results pass unchanged`);
  for (const name of options.flowTools?.filter((tool) => !tools.includes(tool)) ?? []) {
    const near = closest(name, tools);
    warn(`--flow-tools can only narrow, and the flow never looks up ${name}${near ? `. Did you mean ${near}?` : ""}`);
  }
  if (options.record === undefined) {
    if (options.flowHoldout) warn("--flow-holdout measures nothing without --record");
    if (options.flowShadow && options.flowLog === undefined)
      warn("--flow-shadow leaves no trace without --record or --flow-log");
  }
  return { options, flow, decider };
}
