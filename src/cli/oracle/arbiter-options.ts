import { type Command, Option } from "commander";
import type { Episode } from "../../episode/episode.ts";
import type { Flow } from "../../flow/format.ts";
import type { LearnOptions } from "../../flow/learn/learn.ts";
import type { WithArbiter } from "./add-arbiter.ts";
import { asksModel, type OracleFlags, withOracleOptions } from "./options.ts";

export interface ArbiterFlags extends OracleFlags {
  arbiterFrom?: string;
}

/** Adds the flags by which `learn` and `compile` give a flow an arbiter. */
export function withArbiterOptions(command: Command): Command {
  const from = new Option("--arbiter-from <FILE>", "attach the arbiter in this file, and ask nothing");
  return withOracleOptions(command.addOption(from.conflicts("oracle")), "also fit an arbiter");
}

/** Gives a flow the arbiter that the flags ask for, if any. `episodes` and `options` are what it was learned with. */
export async function withArbiter(
  flow: Flow,
  episodes: Episode[],
  options: LearnOptions,
  flags: ArbiterFlags,
): Promise<WithArbiter> {
  if (!asksModel(flags) && flags.arbiterFrom === undefined) return { flow, lines: [] };
  const { attachArbiter, fitArbiter } = await import("./add-arbiter.ts");
  return flags.arbiterFrom ? attachArbiter(flow, flags.arbiterFrom) : fitArbiter(flow, episodes, options, flags);
}
