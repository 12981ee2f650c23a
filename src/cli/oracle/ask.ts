import { Command } from "commander";
import { StrettoError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { commaList, jsonOption, withExamples } from "../options.ts";
import { print } from "../output.ts";
import { type OracleFlags, withOracleOptions } from "./options.ts";

export function askCommand(): Command {
  const command = new Command("ask")
    .summary("answer a file of requests")
    .description("Answer a file of requests to the System-One model. Prints one line of JSON for each, in order.")
    .argument("<FILE>", "one {state, questions} object a line, as --oracle-dump writes them")
    .addOption(jsonOption().hideHelp())
    .action(ask);
  // These states are the user's own, so any field name may be omitted.
  withOracleOptions(command, "who answers (default: jev)", commaList);
  return withExamples(command, "stretto ask requests.jsonl --budget 0.10 > answers.jsonl");
}

async function ask(file: string, flags: OracleFlags): Promise<void> {
  const { readRequestsFile } = await import("./requests-file.ts");
  const { runSurvey } = await import("./run-survey.ts");
  const queries = await readRequestsFile(file);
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
