import { plural } from "../../../util/text.ts";
import { runExportAnswers } from "../../../workflows/system-one/files.ts";
import { inputOf } from "../../reports/input.ts";
import { commandWith } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { JSON_FLAG, outFile } from "../shared/flags.ts";
import { CACHE_FLAG } from "./flags.ts";

export const command = commandWith(JSON_FLAG, CACHE_FLAG)
  .description("It holds request keys and answers, and no states.")
  .addOption(outFile("the bundle", "answers-TIME.jsonl.gz"));

command.action(async (flags) => {
  const written = await runExportAnswers(inputOf(undefined, flags));
  report(flags, written, ({ answers, file }) => `Wrote ${plural(answers, "answer")} to ${file}.`);
});
