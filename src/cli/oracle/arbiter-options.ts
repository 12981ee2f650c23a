import { type Command, Option } from "commander";
import { type OracleFlags, withOracleOptions } from "./options.ts";

export interface ArbiterFlags extends OracleFlags {
  arbiterFrom?: string;
}

/** Adds the flags by which `learn` and `compile` give a flow an arbiter. */
export function withArbiterOptions(command: Command): Command {
  const from = new Option("--arbiter-from <FILE>", "attach the arbiter in this file, and ask nothing");
  return withOracleOptions(command.addOption(from.conflicts("oracle")), "also fit an arbiter");
}
