import { Command } from "commander";
import { plural } from "../../base/text.ts";
import type { MatchReport } from "../../oracle/match.ts";
import { type InputOptions, readInputs, withInputs } from "../inputs.ts";
import { commaList, jsonOption, withExamples } from "../options.ts";
import { report } from "../output.ts";
import { agreementTable } from "./agreement-table.ts";
import { writeTest } from "./judged-tools.ts";
import { type OracleFlags, withOracleOptions } from "./options.ts";

interface Flags extends InputOptions, OracleFlags {
  confirmTools?: string[];
  json?: boolean;
}

export function matchCommand(): Command {
  const command = withInputs(new Command("match"))
    .summary("ask which record the user meant at each write")
    .description("At recorded writes that pick among records, ask which one the user meant, and score the answers.")
    .option("--confirm-tools <A,B>", "the writes to look at (default: every tool that is not a known read)", commaList)
    .addOption(jsonOption())
    .action(async (name: string | undefined, flags: Flags) => {
      const { matchRecords } = await import("../../oracle/match.ts");
      const { runSurvey } = await import("./run-survey.ts");
      const { episodes, tools } = await readInputs(name, flags);
      const isWrite = writeTest(tools, flags.confirmTools);
      await runSurvey(flags, async (survey) => {
        report(flags, { ...(await matchRecords(episodes, isWrite, survey)), oracle: survey.tally }, inWords);
      });
    });
  withOracleOptions(command, "who answers (default: jev)");
  return withExamples(command, "stretto match orders --oracle jev --budget 0.50");
}

function inWords(data: MatchReport): string {
  const found = `${plural(data.choices, "choice")} among records in the writes of ${plural(data.sessions, "session")}`;
  if (data.choices === 0) return `${found}. It takes a conversation, and a write with an id from an earlier list.`;
  if (data.answered === 0) return `${found}; the model answered none.`;
  const differing = "--json lists where they differ. Either may be the one that is wrong.";
  return [
    `${found}. How often the model picked the agent's record:`,
    agreementTable("argument", "by chance", data),
    differing,
  ].join("\n\n");
}
