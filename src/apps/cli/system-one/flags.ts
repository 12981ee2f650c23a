import { ORACLE_HEADING, FLAGS as PROXY } from "../../../integrations/proxy/flags.ts";
import { checkOmitted } from "../../../integrations/system-one/model/fields.ts";
import { amount, list, type Reader, wholeNumber } from "../../../util/flag.ts";
import { commandWith, type FlagsOf, proxyOption } from "../../terminal/command.ts";
import { warn } from "../../terminal/output.ts";
import { path } from "../shared/flags.ts";

const DEFAULT_BUDGET_DOLLARS = 5;
const DEFAULT_CONCURRENCY = 8;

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

export type OracleFlags = FlagsOf<ReturnType<typeof oracleFlags>>;

/** For a command that asks only when it is told to. */
export function asksModel({ oracle, oracleDump }: OracleFlags): boolean {
  if (!oracle && oracleDump) warn("--oracle-dump does nothing without --oracle. Add --oracle replay to send nothing.");
  return oracle !== undefined;
}
