import { exportAnswers } from "../../../integrations/system-one/offline/bundle.ts";
import { plural } from "../../../util/text.ts";
import { openCache } from "../../../workflows/system-one/survey.ts";
import { commandWith } from "../../terminal/command.ts";
import { report, warn } from "../../terminal/output.ts";
import { JSON_FLAG, outFile } from "../shared/flags.ts";
import { asking, CACHE_FLAG } from "./flags.ts";

export const command = commandWith(JSON_FLAG, CACHE_FLAG)
  .description("It holds request keys and answers, and no states.")
  .addOption(outFile("the bundle", "answers-TIME.jsonl.gz"));

command.action(async (flags) => {
  const file = flags.out ?? `answers-${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}.jsonl.gz`;
  const counts = await exportAnswers(openCache(asking(flags)), file);
  if (counts.damaged > 0) warn(`left out ${plural(counts.damaged, "damaged cache file")}`);
  report(flags, { file, ...counts }, ({ answers }) => `Wrote ${plural(answers, "answer")} to ${file}.`);
});
