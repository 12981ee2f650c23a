import type { Settings } from "../../../apps/proxy/settings.ts";
import type { Flow } from "../../../core/flows/format.ts";
import type { Options } from "../options.ts";
import { ServedFlow } from "../serving/served-flow.ts";
import { Serving } from "../serving/serving.ts";
import { servingSetup } from "../serving/setup.ts";
import { Assistant, type AssistantParts } from "./assistant.ts";

/** Reads and checks what `--flow` and `--confirm-judge` need. */
export async function loadAssistant(
  options: Options,
  flow?: Flow,
): Promise<Pick<Settings, "openAssistant" | "asksModel">> {
  const parts: AssistantParts = { usesOracle: false };
  let served: ServedFlow | undefined;
  if (options.flow !== undefined) {
    served = flow ? new ServedFlow(flow) : await ServedFlow.open(options.flow);
    const setup = servingSetup(options, served);
    if (setup.decider === "arbiter")
      setup.rescorer = (await import("../../system-one/live/rescorer.ts")).arbiterRescorer(options);
    parts.serve = (session, requests) => new Serving(setup, session, requests);
    parts.shadow = options.flowShadow;
    parts.usesOracle = setup.rescorer !== undefined;
  }
  if (options.confirmJudge) {
    const vouchedFor = (tool: string) => served?.current.tools[tool]?.read_by === "user";
    parts.gate = (await import("../../system-one/live/gate.ts")).confirmationGate(options, vouchedFor);
  }
  parts.usesOracle ||= parts.gate !== undefined;
  return {
    openAssistant: (session, server) => new Assistant(session, server, parts),
    asksModel: parts.usesOracle && options.oracle !== "replay",
  };
}
