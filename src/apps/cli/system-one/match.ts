import type { MatchReport } from "../../../integrations/system-one/surveys/match.ts";
import { plural } from "../../../util/text.ts";
import { runMatch } from "../../../workflows/system-one/ask.ts";
import { inputOf } from "../../reports/input.ts";
import { agreementTable } from "../../reports/system-one.ts";
import { commandWith } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { INPUT_FLAGS, SERVER_OPERAND } from "../shared/inputs.ts";
import { JUDGED_TOOLS_FLAG, oracleFlags } from "./flags.ts";

export const command = commandWith(INPUT_FLAGS, JSON_FLAG, JUDGED_TOOLS_FLAG, oracleFlags())
  .description("It scores the model's answers against the agent's choices.")
  .addArgument(SERVER_OPERAND);

command.action(async (name, flags) => {
  const { result, stopped } = await runMatch(inputOf(name, flags));
  report(flags, result, inWords);
  if (stopped) throw stopped;
});

function inWords(data: MatchReport): string {
  const found = `${plural(data.choices, "choice")} among records in the writes of ${plural(data.sessions, "session")}`;
  if (data.choices === 0) return `${found}. It takes a conversation, and a write with an id from an earlier list.`;
  if (data.answered === 0) return `${found}; the model answered none.`;
  const differing = "--json lists where they differ. Either may be the one that is wrong.";
  return [
    `${found}. How often the model picked the agent's record:`,
    agreementTable("Argument", "By chance", data),
    differing,
  ].join("\n\n");
}
