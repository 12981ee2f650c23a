import { list } from "../../../util/flag.ts";
import { runAsk } from "../../../workflows/system-one/ask.ts";
import { inputOf } from "../../reports/input.ts";
import { commandWith } from "../../terminal/command.ts";
import { print } from "../../terminal/output.ts";
import { oracleFlags } from "./flags.ts";

// These states are the user's own, so any field name may be omitted.
export const command = commandWith(oracleFlags(undefined, list))
  .description("It prints one line of JSON for each, in order.")
  .argument("<FILE>", "one {state, questions} object a line, as --oracle-dump writes them")
  .option("--json", "changes nothing, since the answers are always JSON");

command.action(async (file, flags) => {
  const { result, stopped } = await runAsk(file, inputOf(undefined, flags));
  for (const answer of result) print(JSON.stringify(answer));
  if (stopped) throw stopped;
});
