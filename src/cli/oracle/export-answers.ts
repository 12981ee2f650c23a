import { Command } from "commander";
import { plural } from "../../base/text.ts";
import { jsonOption, withExamples } from "../options.ts";
import { report, warn } from "../output.ts";
import { type CacheFlags, cacheOption } from "./options.ts";

interface Flags extends CacheFlags {
  out?: string;
  json?: boolean;
}

export function exportAnswersCommand(): Command {
  const command = new Command("export-answers")
    .summary("write the answer cache to one file")
    .description("Write the answer cache to one gzipped file. It holds request keys and answers, and no states.")
    .addOption(cacheOption())
    .option("--out <FILE>", "where to write it (default: answers-TIME.jsonl.gz)")
    .addOption(jsonOption())
    .action(async (flags: Flags) => {
      const { exportAnswers } = await import("./bundle.ts");
      const { openCache } = await import("./run-survey.ts");
      const file = flags.out ?? `answers-${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}.jsonl.gz`;
      const counts = await exportAnswers(openCache(flags), file);
      if (counts.damaged > 0) warn(`left out ${plural(counts.damaged, "damaged cache file")}`);
      report(flags, { file, ...counts }, ({ answers }) => `Wrote ${plural(answers, "answer")} to ${file}.`);
    });
  return withExamples(command, "stretto export-answers --out answers-orders.jsonl.gz");
}
