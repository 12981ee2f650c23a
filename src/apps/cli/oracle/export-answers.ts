import { exportAnswers } from "../../../integrations/system-one/offline/bundle.ts";
import type { Given } from "../../../util/flag.ts";
import { plural } from "../../../util/text.ts";
import type { Definition } from "../../terminal/command.ts";
import { report, warn } from "../../terminal/output.ts";
import { json, outFile } from "../flags.ts";
import { oracleCache } from "./flags.ts";
import { openCache } from "./run-survey.ts";

const FLAGS = { out: outFile("the bundle", "answers-TIME.jsonl.gz"), json, oracleCache };

export const command: Definition = { details: "It holds request keys and answers, and no states.", flags: FLAGS, run };

async function run(flags: Given<typeof FLAGS>): Promise<void> {
  const file = flags.out ?? `answers-${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}.jsonl.gz`;
  const counts = await exportAnswers(openCache(flags), file);
  if (counts.damaged > 0) warn(`left out ${plural(counts.damaged, "damaged cache file")}`);
  report(flags, { file, ...counts }, ({ answers }) => `Wrote ${plural(answers, "answer")} to ${file}.`);
}
