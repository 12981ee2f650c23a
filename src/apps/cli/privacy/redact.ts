import { learnFlow } from "../../../core/learn/learn.ts";
import { expandPath } from "../../../storage/files/home.ts";
import { StrettoError } from "../../../util/errors.ts";
import { list, text, wholeNumber } from "../../../util/flag.ts";
import { sessionPaths } from "../../../workflows/inputs/sessions.ts";
import { readTraining } from "../../../workflows/inputs/training.ts";
import { redact } from "../../../workflows/redact/run.ts";
import type { Teacher } from "../../../workflows/redact/verify.ts";
import { commandWith, type FlagsOf } from "../../terminal/command.ts";
import { EXIT_FINDING, interruptible } from "../../terminal/exit.ts";
import { report, warn } from "../../terminal/output.ts";
import { readsFlag } from "../learning/learn-flags.ts";
import { JSON_FLAG, path } from "../shared/flags.ts";
import { INPUT_FLAGS, inputOf, SERVER_OPERAND } from "../shared/inputs.ts";
import { redactionInWords } from "./redact-text.ts";

const DEFAULT_KEEP_SHARED = 3;
const MIN_SALT_CHARS = 16;
const MAKE_SALT = 'export STRETTO_REDACT_SALT="$(openssl rand -hex 16)"';

export const command = commandWith(INPUT_FLAGS, JSON_FLAG)
  .description(`It needs a secret salt in STRETTO_REDACT_SALT, of ${MIN_SALT_CHARS} characters or more.`)
  .addArgument(SERVER_OPERAND)
  .requiredOption("--out <DIR>", "the folder for the copy", path)
  .option("--keep-shared <N>", "keep a value that N or more sessions hold", wholeNumber(1), DEFAULT_KEEP_SHARED)
  .option("--hash-field <A,B>", "hash these fields' values, and each word of them, however common", list)
  .option("--count-by <FIELD>", "count people, not sessions: those that share a value of FIELD count once", text)
  .option("--verify", "exit with 1 if the copy teaches another flow, or still holds a hashed value")
  .addOption(readsFlag().helpGroup("With --verify:"));
type Flags = FlagsOf<typeof command>;

command.action(async (name, flags) => {
  const { keepShared, hashField: hashFields = [], countBy, tools, server } = flags;
  const out = expandPath(flags.out);
  const redaction = await redact({
    salt: salt(),
    paths: sessionPaths(inputOf(name, flags)),
    out,
    rules: { keepShared, hashFields, countBy },
    tools,
    server,
    teach: flags.verify ? teacher(flags) : undefined,
    whileWriting: (write) => interruptible(write, `Interrupted. The files in ${out} are whole, and some are missing.`),
    onWarning: warn,
  });
  report(flags, redaction, redactionInWords);
  if (redaction.verification?.passed === false) process.exitCode = EXIT_FINDING;
});

function teacher({ tools, reads, server }: Flags): Teacher {
  return async (sessions, side) => {
    // The copy holds one server's calls already.
    const picked = side === "the originals" ? server : undefined;
    const input = inputOf(undefined, { sessions, tools, reads, server: picked });
    const { sample, options } = await readTraining(input, `Learning from ${side}`);
    return learnFlow(sample, options).flow;
  };
}

function salt(): string {
  const given = process.env.STRETTO_REDACT_SALT ?? "";
  if (given.trim().length >= MIN_SALT_CHARS) return given;
  throw new StrettoError(
    `cannot redact: STRETTO_REDACT_SALT ${given ? `is shorter than ${MIN_SALT_CHARS} characters` : "is not set"}`,
    `Make a salt, and keep it secret:\n  ${MAKE_SALT}`,
  );
}
