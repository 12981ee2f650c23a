import { Option } from "commander";
import { ORACLE_HEADING, FLAGS as PROXY } from "../../../integrations/proxy/flags.ts";
import { checkOmitted } from "../../../integrations/system-one/model/fields.ts";
import { amount, list, type Reader, wholeNumber } from "../../../util/flag.ts";
import { DEFAULT_BUDGET_DOLLARS, DEFAULT_CONCURRENCY } from "../../../workflows/system-one/survey.ts";
import { commandWith, proxyOption } from "../../terminal/command.ts";
import { outFile, path } from "./flags.ts";

export const CACHE_FLAG = commandWith()
  .optionsGroup(`${ORACLE_HEADING}:`)
  .addOption(proxyOption("--oracle-cache <DIR>", PROXY.oracleCache));

const stateFields: Reader<string[]> = (text, earlier) => checkOmitted(list(text, earlier));

/** The flags of every command that asks. `purpose` says what `--oracle` adds, for one that asks only when told to. */
export function oracleFlags(purpose?: string, readFields = stateFields) {
  const about = purpose ? `${purpose}; replay answers only from the cache` : PROXY.oracle.about;
  return commandWith(CACHE_FLAG)
    .optionsGroup(`${ORACLE_HEADING}:`)
    .addOption(proxyOption("--oracle <jev|replay>", { ...PROXY.oracle, about }))
    .option("--oracle-omit <FIELDS>", PROXY.oracleOmit.about, readFields)
    .option("--oracle-dump <FILE>", "write every request there in full; as sensitive as the sessions", path)
    .option("--oracle-budget, --budget <DOLLARS>", "stop before spending more", amount, DEFAULT_BUDGET_DOLLARS)
    .option("--oracle-concurrency, --concurrency <N>", "requests at a time", wholeNumber(1), DEFAULT_CONCURRENCY);
}

/** The flags by which `learn` and `compile` give a flow an arbiter. */
export const ARBITER_FLAGS = commandWith(oracleFlags("also fit an arbiter"))
  .optionsGroup(`${ORACLE_HEADING}:`)
  .addOption(
    new Option("--arbiter-from <FILE>", "attach the arbiter in this file, and ask nothing")
      .argParser(path)
      .conflicts("oracle"),
  );

export const JUDGED_TOOLS_FLAG = commandWith().addOption(proxyOption("--confirm-tools <A,B>", PROXY.confirmTools));

export const outArbiter = outFile("the arbiter", "beside the flow, as NAME.arbiter.json");
