// The proxy's flags that shape lookups, for commands that replay what it would do.

import type { ReplayOptions } from "../../core/replay/setup.ts";
import { FLAGS as PROXY } from "../../integrations/proxy/flags.ts";
import { type Given, toggle, under } from "../../util/flag.ts";

export const POLICY_HEADING = "As the proxy would run";

export const POLICY_FLAGS = under(POLICY_HEADING, {
  flowThreshold: PROXY.flowThreshold,
  flowTools: PROXY.flowTools,
  flowExclude: PROXY.flowExclude,
  flowPerCall: PROXY.flowPerCall,
  flowPerSession: PROXY.flowPerSession,
  flowMaxChars: PROXY.flowMaxChars,
  noContext: toggle("replay as if the proxy were not given the conversation"),
});

export function policyOf(flags: Given<typeof POLICY_FLAGS>): ReplayOptions {
  return {
    threshold: flags.flowThreshold,
    only: flags.flowTools,
    excludes: flags.flowExclude,
    perCall: flags.flowPerCall,
    perSession: flags.flowPerSession,
    maxChars: flags.flowMaxChars,
    conversation: !flags.noContext,
  };
}
