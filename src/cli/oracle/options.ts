import { type Command, Option } from "commander";
import { checkOmitted } from "../../oracle/fields.ts";
import type { OracleKind } from "../../oracle/oracle.ts";
import { commaList, numberBetween, wholeNumber } from "../options.ts";
import { warn } from "../output.ts";

const HEADING = "Asking the System-One model:";
const DEFAULT_BUDGET_DOLLARS = 5;
const DEFAULT_CONCURRENCY = 8;

export interface CacheFlags {
  oracleCache?: string;
}

export interface OracleFlags extends CacheFlags {
  oracle?: OracleKind;
  oracleDump?: string;
  oracleOmit?: string[];
  oracleBudget: number;
  oracleConcurrency: number;
}

export const cacheOption = (): Option =>
  new Option("--oracle-cache <DIR>", "where answers are kept (default: oracle-cache in the data directory)");

/** For a command that asks only when it is told to. */
export function asksModel({ oracle, oracleDump }: OracleFlags): boolean {
  if (!oracle && oracleDump) warn("--oracle-dump does nothing without --oracle. Add --oracle replay to send nothing.");
  return oracle !== undefined;
}

function stateFields(text: string, earlier?: string[]): string[] {
  return checkOmitted(commaList(text, earlier));
}

/** Adds the flags of every command that asks. `purpose` says what `--oracle` does for this one. */
export function withOracleOptions(command: Command, purpose: string, parseFields = stateFields): Command {
  const options = [
    new Option("--oracle <KIND>", `${purpose}; replay answers only from the cache`).choices(["jev", "replay"]),
    cacheOption(),
    new Option("--oracle-dump <FILE>", "write every request there in full; as sensitive as the sessions"),
    new Option("--oracle-omit <FIELDS>", "leave these fields out of the state, as A,B").argParser(parseFields),
    new Option("--budget, --oracle-budget <DOLLARS>", "stop before spending more")
      .argParser(numberBetween(0))
      .default(DEFAULT_BUDGET_DOLLARS),
    new Option("--concurrency, --oracle-concurrency <N>", "requests at a time")
      .argParser(wholeNumber(1))
      .default(DEFAULT_CONCURRENCY),
  ];
  for (const option of options) command.addOption(option.helpGroup(HEADING));
  return command;
}
