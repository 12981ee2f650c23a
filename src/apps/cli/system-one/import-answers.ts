import { plural } from "../../../util/text.ts";
import { runImportAnswers } from "../../../workflows/system-one/files.ts";
import { inputOf } from "../../reports/input.ts";
import { commandWith } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { CACHE_FLAG } from "./flags.ts";

export const command = commandWith(JSON_FLAG, CACHE_FLAG)
  .description("They are then not paid for again.")
  .argument("<FILE...>", "bundles that export-answers wrote");

command.action(async (files, flags) => {
  const imports = await runImportAnswers(files, inputOf(undefined, flags));
  const lines = imports.bundles.map(({ file, imported, alreadyCached }) => {
    return `Imported ${plural(imported, "answer")} from ${file}; the cache already had ${alreadyCached}.`;
  });
  report(flags, imports, () => lines.join("\n"));
});
