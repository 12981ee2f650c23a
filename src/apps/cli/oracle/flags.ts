import { ORACLE_HEADING, FLAGS as PROXY } from "../../../integrations/proxy/flags.ts";
import { checkOmitted } from "../../../integrations/system-one/model/fields.ts";
import { amount, flag, type Given, list, type Reader, under, wholeNumber } from "../../../util/flag.ts";
import { warn } from "../../terminal/output.ts";
import { path } from "../flags.ts";

const DEFAULT_BUDGET_DOLLARS = 5;
const DEFAULT_CONCURRENCY = 8;

export const { oracleCache } = PROXY;

const stateFields: Reader<string[]> = (text, earlier) => checkOmitted(list(text, earlier));

/** The flags of every command that asks. `purpose` says what `--oracle` adds, for one that asks only when told to. */
export function oracleFlags(purpose?: string, readFields = stateFields) {
  const about = purpose ? `${purpose}; replay answers only from the cache` : PROXY.oracle.about;
  return under(ORACLE_HEADING, {
    oracle: { ...PROXY.oracle, about },
    oracleCache,
    oracleOmit: { ...PROXY.oracleOmit, read: readFields },
    oracleDump: flag("FILE", path, "write every request there in full; as sensitive as the sessions"),
    budget: {
      ...flag("DOLLARS", amount, "stop before spending more"),
      alias: "--oracle-budget",
      fallback: DEFAULT_BUDGET_DOLLARS,
    },
    concurrency: {
      ...flag("N", wholeNumber(1), "requests at a time"),
      alias: "--oracle-concurrency",
      fallback: DEFAULT_CONCURRENCY,
    },
  });
}

export type OracleFlags = Given<ReturnType<typeof oracleFlags>>;

/** For a command that asks only when it is told to. */
export function asksModel({ oracle, oracleDump }: OracleFlags): boolean {
  if (!oracle && oracleDump) warn("--oracle-dump does nothing without --oracle. Add --oracle replay to send nothing.");
  return oracle !== undefined;
}
