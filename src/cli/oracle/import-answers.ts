import { Command } from "commander";
import { plural } from "../../base/text.ts";
import { jsonOption, withExamples } from "../options.ts";
import { report, warn } from "../output.ts";
import { type CacheFlags, cacheOption } from "./options.ts";

export function importAnswersCommand(): Command {
  const command = new Command("import-answers")
    .summary("add exported answers to the cache")
    .description("Add the answers that export-answers wrote to the cache, so that they are not paid for again.")
    .argument("<FILE...>", "answers-*.jsonl.gz files")
    .addOption(cacheOption())
    .addOption(jsonOption())
    .action(async (files: string[], flags: CacheFlags & { json?: boolean }) => {
      const { importAnswers } = await import("./bundle.ts");
      const { openCache } = await import("./run-survey.ts");
      const cache = openCache(flags);
      const bundles = [];
      for (const file of files) bundles.push({ file, ...(await importAnswers(cache, file, warn)) });
      report(flags, { cache: cache.folder, bundles }, (data) =>
        data.bundles
          .map(({ file, imported, alreadyCached }) => {
            return `Imported ${plural(imported, "answer")} from ${file}; the cache already had ${alreadyCached}.`;
          })
          .join("\n"),
      );
    });
  return withExamples(command, "stretto import-answers answers-orders.jsonl.gz");
}
