import { Option } from "commander";
import type { Flow } from "../../../core/flows/format.ts";
import type { LearnOptions } from "../../../core/learn/learn.ts";
import type { Episode } from "../../../core/sessions/episode.ts";
import { ORACLE_HEADING } from "../../../integrations/proxy/flags.ts";
import { commandWith, type FlagsOf } from "../../terminal/command.ts";
import { path } from "../shared/flags.ts";
import type { WithArbiter } from "./add-arbiter.ts";
import { asksModel, oracleFlags } from "./flags.ts";

/** The flags by which `learn` and `compile` give a flow an arbiter. */
export const ARBITER_FLAGS = commandWith(oracleFlags("also fit an arbiter"))
  .optionsGroup(`${ORACLE_HEADING}:`)
  .addOption(
    new Option("--arbiter-from <FILE>", "attach the arbiter in this file, and ask nothing")
      .argParser(path)
      .conflicts("oracle"),
  );

/** Gives a flow the arbiter that the flags ask for, if any. `episodes` and `options` are what it was learned with. */
export async function withArbiter(
  flow: Flow,
  episodes: Episode[],
  options: LearnOptions,
  flags: FlagsOf<typeof ARBITER_FLAGS>,
): Promise<WithArbiter> {
  if (!asksModel(flags) && flags.arbiterFrom === undefined) return { flow, lines: [] };
  const { attachArbiter, fitArbiter } = await import("./add-arbiter.ts");
  return flags.arbiterFrom ? attachArbiter(flow, flags.arbiterFrom) : fitArbiter(flow, episodes, options, flags);
}
