import { importAnswers } from "../../../integrations/system-one/offline/bundle.ts";
import type { Given } from "../../../util/flag.ts";
import { plural } from "../../../util/text.ts";
import type { Definition } from "../../terminal/command.ts";
import { report, warn } from "../../terminal/output.ts";
import { json } from "../flags.ts";
import { oracleCache } from "./flags.ts";
import { openCache } from "./run-survey.ts";

const FLAGS = { json, oracleCache };

export const command: Definition = {
  details: "They are then not paid for again.",
  operands: [{ name: "<FILE...>", about: "bundles that export-answers wrote" }],
  flags: FLAGS,
  run,
};

async function run(files: string[], flags: Given<typeof FLAGS>): Promise<void> {
  const cache = openCache(flags);
  const bundles = [];
  for (const file of files) bundles.push({ file, ...(await importAnswers(cache, file, warn)) });
  const lines = bundles.map(({ file, imported, alreadyCached }) => {
    return `Imported ${plural(imported, "answer")} from ${file}; the cache already had ${alreadyCached}.`;
  });
  report(flags, { cache: cache.folder, bundles }, () => lines.join("\n"));
}
