import { expandPath } from "../../../storage/files/home.ts";
import { list, text, wholeNumber } from "../../../util/flag.ts";
import { DEFAULT_KEEP_SHARED, MIN_SALT_CHARS } from "../../../workflows/privacy/redact/redact.ts";
import { inputOf } from "../../reports/input.ts";
import { redactAndPrint } from "../../reports/redact.ts";
import { commandWith } from "../../terminal/command.ts";
import { readsFlag } from "../learning/learn-flags.ts";
import { JSON_FLAG, path } from "../shared/flags.ts";
import { INPUT_FLAGS, SERVER_OPERAND } from "../shared/inputs.ts";

export const command = commandWith(INPUT_FLAGS, JSON_FLAG)
  .description(`It needs a secret salt in STRETTO_REDACT_SALT, of ${MIN_SALT_CHARS} characters or more.`)
  .addArgument(SERVER_OPERAND)
  .requiredOption("--out <DIR>", "the folder for the copy", path)
  .option("--keep-shared <N>", "keep a value that N or more sessions hold", wholeNumber(1), DEFAULT_KEEP_SHARED)
  .option("--hash-field <A,B>", "hash these fields' values, and each word of them, however common", list)
  .option("--count-by <FIELD>", "count people, not sessions: those that share a value of FIELD count once", text)
  .option("--verify", "exit with 1 if the copy teaches another flow, or still holds a hashed value")
  .addOption(readsFlag().helpGroup("With --verify:"));

command.action((name, flags) =>
  redactAndPrint({ ...inputOf(name, flags), out: expandPath(flags.out), hashFields: flags.hashField }),
);
