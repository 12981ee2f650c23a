import { amount, wholeNumber } from "../../../util/flag.ts";
import { runSavings } from "../../../workflows/savings.ts";
import { inputOf } from "../../reports/input.ts";
import { printSavings } from "../../reports/savings.ts";
import { commandWith } from "../../terminal/command.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { INPUT_FLAGS, SERVER_OPERAND } from "../shared/inputs.ts";

export const command = commandWith(INPUT_FLAGS, JSON_FLAG)
  .addArgument(SERVER_OPERAND)
  .option("--price <PER_MILLION>", "the price of a million input tokens, to give the saving in money", amount)
  .option("--prompt-tokens <N>", "the tokens that every turn also reads, such as the system prompt", wholeNumber(0));

command.action(async (name, flags) => {
  printSavings(await runSavings(inputOf(name, flags)), flags);
});
