import type { Savings } from "../../../core/evaluate/savings/savings.ts";
import { amount, wholeNumber } from "../../../util/flag.ts";
import { runSavings } from "../../../workflows/savings.ts";
import { SUGGESTED_HOLDOUT } from "../../../workflows/setup/next-step.ts";
import { commandWith, type FlagsOf } from "../../terminal/command.ts";
import { report } from "../../terminal/output.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { INPUT_FLAGS, inputOf, SERVER_OPERAND } from "../shared/inputs.ts";
import { commandLine, nextStep, SOME_SERVER } from "../shared/next.ts";
import { savingsInWords } from "./savings-text.ts";

export const command = commandWith(INPUT_FLAGS, JSON_FLAG)
  .addArgument(SERVER_OPERAND)
  .option("--price <PER_MILLION>", "the price of a million input tokens, to give the saving in money", amount)
  .option("--prompt-tokens <N>", "the tokens that every turn also reads, such as the system prompt", wholeNumber(0));
type Flags = FlagsOf<typeof command>;

command.action(async (name, flags) => {
  const { report: savings, server = SOME_SERVER } = await runSavings(inputOf(name, flags));
  report(flags, savings, savingsInWords);
  nextStep(flags, ...stepAfter(savings, server, flags));
});

function stepAfter({ verdict }: Savings, server: string, { sessions }: Flags): [string, string] {
  if (verdict === "not-served" || verdict === "no-holdout") {
    return ["serve the flow with a holdout", commandLine("wrap", server, "--flow", "--holdout", SUGGESTED_HOLDOUT)];
  }
  if (verdict === "too-little-data") {
    const again = commandLine("savings", ...(sessions ? ["--sessions", ...sessions] : [server]));
    return ["work as usual (a holdout share nearer 0.5 is quicker), then", again];
  }
  const audit = commandLine("audit", server);
  return [verdict === "saves" ? "check now and then that the flow still fits" : "find out why", audit];
}
