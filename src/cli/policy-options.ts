// The proxy's flags that shape lookups, for commands that replay what it would do.
import type { Command } from "commander";
import type { ReplayOptions } from "../replay/stage.ts";
import { commaList, numberBetween, wholeNumber } from "./options.ts";

export interface PolicyFlags {
  flowThreshold?: number;
  flowTools?: string[];
  flowExclude?: string[];
  flowPerCall?: number;
  flowPerSession?: number;
  flowMaxChars?: number;
  context: boolean;
}

export function withPolicyFlags(command: Command): Command {
  return command
    .option(
      "--flow-threshold <P>",
      "the chance from which a lookup is made (default: from the flow's costs)",
      numberBetween(0, 1),
    )
    .option("--flow-tools <A,B>", "look up only these tools", commaList)
    .option("--flow-exclude <GLOB>", "never pass a path that matches", (glob, globs: string[] = []) => [...globs, glob])
    .option("--flow-per-call <N>", "the most lookups on one call", wholeNumber(0))
    .option("--flow-per-session <N>", "the most lookups in one session", wholeNumber(0))
    .option("--flow-max-chars <N>", "the most characters in one result, lookups included", wholeNumber(0))
    .option("--no-context", "replay as if the proxy were not given the conversation");
}

export function policyOf(flags: PolicyFlags): ReplayOptions {
  return {
    threshold: flags.flowThreshold,
    only: flags.flowTools,
    excludes: flags.flowExclude,
    perCall: flags.flowPerCall,
    perSession: flags.flowPerSession,
    maxChars: flags.flowMaxChars,
    conversation: flags.context,
  };
}
