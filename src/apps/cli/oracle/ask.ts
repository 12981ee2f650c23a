import { readRequestsFile } from "../../../integrations/system-one/offline/requests-file.ts";
import { StrettoError } from "../../../util/errors.ts";
import { type Given, list } from "../../../util/flag.ts";
import { plural } from "../../../util/text.ts";
import type { Definition } from "../../terminal/command.ts";
import { print, warn } from "../../terminal/output.ts";
import { json } from "../flags.ts";
import { oracleFlags } from "./flags.ts";
import { runSurvey } from "./run-survey.ts";

const FLAGS = {
  json: { ...json, about: "changes nothing, since the answers are always JSON" },
  // These states are the user's own, so any field name may be omitted.
  ...oracleFlags(undefined, list),
};

export const command: Definition = {
  details: "It prints one line of JSON for each, in order.",
  operands: [{ name: "<FILE>", about: "one {state, questions} object a line, as --oracle-dump writes them" }],
  flags: FLAGS,
  run,
};

async function run(file: string, flags: Given<typeof FLAGS>): Promise<void> {
  const queries = await readRequestsFile(file, warn);
  const unanswered = await runSurvey(flags, async (survey) => {
    const replies = await survey.askAll(queries);
    for (const [index, query] of queries.entries()) {
      const { response, failure } = replies[index] ?? {};
      print(JSON.stringify({ key: survey.oracle.prepare(query).key, ...response, error: failure?.cause }));
    }
    return survey.tally.unanswered;
  });
  if (unanswered > 0) {
    throw new StrettoError(`${plural(unanswered, "request")} got no answer`, 'Their lines have an "error".');
  }
}
