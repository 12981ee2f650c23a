import { readRequestsFile } from "../../../integrations/system-one/offline/requests-file.ts";
import { StrettoError } from "../../../util/errors.ts";
import { list } from "../../../util/flag.ts";
import { plural } from "../../../util/text.ts";
import { runSurvey } from "../../../workflows/system-one/survey.ts";
import { commandWith } from "../../terminal/command.ts";
import { print, warn } from "../../terminal/output.ts";
import { asking, oracleFlags } from "./flags.ts";

// These states are the user's own, so any field name may be omitted.
export const command = commandWith(oracleFlags(undefined, list))
  .description("It prints one line of JSON for each, in order.")
  .argument("<FILE>", "one {state, questions} object a line, as --oracle-dump writes them")
  .option("--json", "changes nothing, since the answers are always JSON");

command.action(async (file, flags) => {
  const queries = await readRequestsFile(file, warn);
  const { result: unanswered, stopped } = await runSurvey(asking(flags), async (survey) => {
    const replies = await survey.askAll(queries);
    for (const [index, query] of queries.entries()) {
      const { response, failure } = replies[index] ?? {};
      print(JSON.stringify({ key: survey.oracle.prepare(query).key, ...response, error: failure?.cause }));
    }
    return survey.tally.unanswered;
  });
  if (stopped) throw stopped;
  if (unanswered > 0) {
    throw new StrettoError(`${plural(unanswered, "request")} got no answer`, 'Their lines have an "error".');
  }
});
