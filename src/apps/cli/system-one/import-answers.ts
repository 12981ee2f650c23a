import { importAnswers } from "../../../integrations/system-one/offline/bundle.ts";
import { plural } from "../../../util/text.ts";
import { openCache } from "../../../workflows/system-one/survey.ts";
import { commandWith } from "../../terminal/command.ts";
import { report, warn } from "../../terminal/output.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { asking, CACHE_FLAG } from "./flags.ts";

export const command = commandWith(JSON_FLAG, CACHE_FLAG)
  .description("They are then not paid for again.")
  .argument("<FILE...>", "bundles that export-answers wrote");

command.action(async (files, flags) => {
  const cache = openCache(asking(flags));
  const bundles = [];
  for (const file of files) bundles.push({ file, ...(await importAnswers(cache, file, warn)) });
  const lines = bundles.map(({ file, imported, alreadyCached }) => {
    return `Imported ${plural(imported, "answer")} from ${file}; the cache already had ${alreadyCached}.`;
  });
  report(flags, { cache: cache.folder, bundles }, () => lines.join("\n"));
});
